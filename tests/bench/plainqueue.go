//go:build real

package main

import (
	"context"
	"crypto/rand"

	amqp "github.com/rabbitmq/amqp091-go"
	goredis "github.com/redis/go-redis/v9"
	"gocloud.dev/pubsub"
	_ "gocloud.dev/pubsub/awssnssqs"
	_ "gocloud.dev/pubsub/rabbitpubsub"
)

// eachMessage acknowledges a message once handle has returned.
func eachMessage(url string, handle func(context.Context, *pubsub.Message)) {
	ctx := context.Background()
	for subscription := must(pubsub.OpenSubscription(ctx, url)); ; {
		m := must(subscription.Receive(ctx))
		handle(ctx, m)
		m.Ack()
	}
}

// plainQueueIntake takes a queue's URL and a Redis address.
func plainQueueIntake(args []string) {
	redis := goredis.NewClient(&goredis.Options{Addr: args[1]})
	eachMessage(args[0], func(ctx context.Context, m *pubsub.Message) {
		check(plainStore(ctx, redis, rand.Text(), "orders", "", map[string]any{"value": m.Body, "trace": m.Metadata["trace"]}))
	})
}

// plainShovel takes the URLs of two queues, and moves each message from the first to the second.
func plainShovel(args []string) {
	to := must(pubsub.OpenTopic(context.Background(), args[1]))
	eachMessage(args[0], func(ctx context.Context, m *pubsub.Message) { check(to.Send(ctx, durable(m.Body, m.Metadata))) })
}

// durable keeps RabbitMQ from holding a message in memory alone.
func durable(body []byte, metadata map[string]string) *pubsub.Message {
	return &pubsub.Message{Body: body, Metadata: metadata, BeforeSend: func(as func(any) bool) error {
		var publishing *amqp.Publishing
		if as(&publishing) {
			publishing.DeliveryMode = amqp.Persistent
		}
		return nil
	}}
}
