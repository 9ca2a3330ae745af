//go:build real

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"
	wmkafka "github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"
	goredis "github.com/redis/go-redis/v9"
)

// The baselines are what a team would write in an afternoon on the same packages.
// Each runs as a process of its own, as Redrive does.
var baselines = map[string]func(args []string){
	"plain-intake": plainIntake, "plain-push": plainPush, "plain-lambda": plainLambda, "plain-requeuer": plainRequeuer,
	"plain-sender": plainSender, "plain-deliverer": plainDeliverer, "batched-intake": batchedIntake,
	"plain-queue-intake": plainQueueIntake, "plain-shovel": plainShovel,
}

const (
	plainIndex               = "by-time"
	topicHeader, causeHeader = "kafka_dlt-original-topic", "kafka_dlt-exception-cause-fqcn"
)

func queuePlain(ctx context.Context, tx goredis.Pipeliner, id, topic, cause string, fields any) {
	entry := goredis.Z{Score: float64(time.Now().UnixMilli()), Member: id}
	tx.HSet(ctx, "letter:"+id, fields)
	tx.ZAdd(ctx, plainIndex, entry)
	tx.ZAdd(ctx, "by-topic:"+topic, entry)
	tx.ZAdd(ctx, "by-cause:"+cause, entry)
}

// plainStore is one MULTI for each message: an HSET and three ZADD.
func plainStore(ctx context.Context, redis *goredis.Client, id, topic, cause string, fields map[string]any) error {
	tx := redis.TxPipeline()
	queuePlain(ctx, tx, id, topic, cause, fields)
	_, err := tx.Exec(ctx)
	return err
}

func plainSubscriber(broker, group string) message.Subscriber {
	settings := wmkafka.DefaultSaramaSubscriberConfig()
	settings.Consumer.Offsets.Initial, settings.Version = sarama.OffsetOldest, sarama.DefaultVersion
	return must(wmkafka.NewSubscriber(wmkafka.SubscriberConfig{
		Brokers: []string{broker}, Unmarshaler: wmkafka.DefaultMarshaler{}, ConsumerGroup: group, OverwriteSaramaConfig: settings,
	}, nil))
}

// plainIntake takes a broker, a Redis address, a group and topics.
func plainIntake(args []string) {
	redis := goredis.NewClient(&goredis.Options{Addr: args[1]})
	router := must(message.NewRouter(message.RouterConfig{}, nil))
	for topic := range strings.SplitSeq(args[3], ",") {
		router.AddConsumerHandler(topic, topic, plainSubscriber(args[0], args[2]+topic), func(msg *message.Message) error {
			ctx := msg.Context()
			partition, _ := wmkafka.MessagePartitionFromCtx(ctx)
			offset, _ := wmkafka.MessagePartitionOffsetFromCtx(ctx)
			key, _ := wmkafka.MessageKeyFromCtx(ctx)
			fields := map[string]any{"key": key, "value": []byte(msg.Payload)}
			for name, value := range msg.Metadata {
				fields[name] = value
			}
			return plainStore(ctx, redis, fmt.Sprintf("%s/%d/%d", topic, partition, offset),
				msg.Metadata.Get(topicHeader), msg.Metadata.Get(causeHeader), fields)
		})
	}
	check(router.Run(context.Background()))
}

// plainPush takes an address to listen on and a Redis address. Like Redrive, it answers with the letter.
func plainPush(args []string) {
	redis := goredis.NewClient(&goredis.Options{Addr: args[1], PoolSize: 64})
	var lastID atomic.Int64
	http.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	http.HandleFunc("POST /v1/letters", func(w http.ResponseWriter, r *http.Request) {
		var l struct {
			ID         int64
			Origin     struct{ Topic, Service string }
			Failure    struct{ Type, Message, Stack string }
			Key, Value struct{ Text string }
		}
		check(json.Unmarshal(must(io.ReadAll(r.Body)), &l))
		l.ID = lastID.Add(1)
		check(plainStore(r.Context(), redis, fmt.Sprint(l.ID), l.Origin.Topic, l.Failure.Type, map[string]any{
			"key": l.Key.Text, "value": l.Value.Text, "topic": l.Origin.Topic, "service": l.Origin.Service,
			"type": l.Failure.Type, "message": l.Failure.Message, "stack": l.Failure.Stack,
		}))
		w.WriteHeader(http.StatusCreated)
		check(json.NewEncoder(w).Encode(l))
	})
	check((&http.Server{Addr: args[0], ReadHeaderTimeout: time.Minute}).ListenAndServe())
}
