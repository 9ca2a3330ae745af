//go:build real

package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strconv"
	"time"

	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	amqp "github.com/rabbitmq/amqp091-go"
	"gocloud.dev/pubsub"
	"golang.org/x/sync/errgroup"

	"github.com/redrive/redrive/tests/servers"
	"github.com/redrive/redrive/tests/workload"
)

// broker is one that is not Kafka.
type broker struct {
	name string
	// endpoint is its URL for Redrive, and prefix starts a queue's for gocloud.dev.
	endpoint, prefix string
	create           func(queue string)
	length           func(queue string) int64
}

func startRabbit(h *host) broker {
	url := "://guest:guest@" + servers.RabbitMQ(h)
	check(os.Setenv("RABBIT_SERVER_URL", "amqp"+url))
	channel := must(must(amqp.Dial("amqp" + url)).Channel())
	return broker{"RabbitMQ", "rabbit" + url, "rabbit://", func(queue string) {
		must(channel.QueueDeclare(queue, true, false, false, false, nil))
		check(channel.ExchangeDeclare(queue, amqp.ExchangeFanout, true, false, false, false, nil))
		check(channel.QueueBind(queue, "", queue, false, nil))
	}, func(queue string) int64 {
		return int64(must(channel.QueueDeclarePassive(queue, true, false, false, false, nil)).Messages)
	}}
}

func startSQS(h *host) broker {
	const account, length = "sqs.eu-west-1.amazonaws.com/123456789012", types.QueueAttributeNameApproximateNumberOfMessages
	for name, value := range servers.Moto(h) {
		check(os.Setenv(name, value))
	}
	client := sqs.NewFromConfig(must(awsconfig.LoadDefaultConfig(h.Context())))
	return broker{"SQS on moto", "awssqs://" + account, "awssqs://" + account + "/", func(queue string) {
		must(client.CreateQueue(h.Context(), &sqs.CreateQueueInput{QueueName: &queue, Attributes: map[string]string{"VisibilityTimeout": "600"}}))
	}, func(queue string) int64 {
		found := must(client.GetQueueAttributes(h.Context(), &sqs.GetQueueAttributesInput{QueueUrl: new("https://" + account + "/" + queue), AttributeNames: []types.QueueAttributeName{length}}))
		return must(strconv.ParseInt(found.Attributes[string(length)], 10, 64))
	}}
}

func (q broker) filled(count int) (queue string) {
	ctx := context.Background()
	queue = servers.UniqueName()
	q.create(queue)
	topic := must(pubsub.OpenTopic(ctx, q.prefix+queue))
	var sending errgroup.Group
	sending.SetLimit(20)
	for n := range count {
		sending.Go(func() error {
			return topic.Send(ctx, durable(workload.Order(n, 1024), map[string]string{"trace": workload.StandardFailure(n).Stack}))
		})
	}
	check(sending.Wait())
	check(topic.Shutdown(ctx))
	return queue
}

// timeQueue returns the rates of intake and of a replay. Both count from the start of the process or the job, since a short queue comes in one batch.
func (b *bench) timeQueue(q broker, count int, store string) (intake, replay float64) {
	from, to := q.filled(count), q.filled(0)
	rate := func(since time.Time, done func() int64) float64 {
		// A queue may hand a message out twice, and the plain programs then count it twice.
		await(20*time.Millisecond, func() bool { return done() >= int64(count) })
		return float64(count) / time.Since(since).Seconds()
	}
	arrived := func() int64 { return q.length(to) }
	var c *contender
	if store == "" {
		c = b.startBaseline("plain-queue-intake", func(c *contender) []string { return []string{q.prefix + from, c.redis.Address} })
	} else {
		c = b.startRedrive(store, "--config-text", fmt.Sprintf("{endpoints: {cloud: [{name: q, url: %q, sources: [%q]}]}}", q.endpoint, from))
	}
	defer c.stop()
	if intake = rate(time.Now(), c.stored); store == "" {
		shovel := b.newContender(false).start(must(os.Executable()), "plain-shovel", q.prefix+q.filled(count), q.prefix+to)
		defer shovel.stop()
		return intake, rate(time.Now(), arrived)
	}
	if got := c.stored(); got != int64(count) {
		log.Panicf("stored %d letters, not %d", got, count)
	}
	start := time.Now()
	c.runJob(fmt.Sprintf(`{"action": "replay", "select": {}, "to": {"endpoint": "q", "topic": %q}, "start": true}`, to))
	return intake, rate(start, arrived)
}

func (b *bench) queues() {
	h := &host{folder: b.folder}
	defer h.close()
	t := newTable("Other queues, letters a second", "Queue", "Work", "Letters", "Plain", "Redis", "Ratio", "SQLite")
	rabbit := startRabbit(h)
	for _, load := range []struct {
		broker
		count int
	}{{rabbit, *letters / 100}, {rabbit, *letters / 5}, {startSQS(h), *letters / 500}} {
		run := func(store string) result {
			intake, replay := b.timeQueue(load.broker, load.count, store)
			return result{perSecond: intake, thenPerSecond: replay}
		}
		r := inTurn(func() result { return run("") }, onEachStore(run)...)
		t.row(load.name, "Intake", load.count, r[0].perSecond, r[1].perSecond, ratio(r[1].perSecond, r[0].perSecond), r[2].perSecond)
		t.row(load.name, "Replay", load.count, r[0].thenPerSecond, r[1].thenPerSecond, ratio(r[1].thenPerSecond, r[0].thenPerSecond), r[2].thenPerSecond)
	}
	check(t.Flush())
}
