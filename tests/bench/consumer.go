//go:build real

package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill"
	wmkafka "github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/functions/consumer"
	"github.com/redrive/redrive/tests/servers"
	"github.com/redrive/redrive/tests/workload"
)

// consumer compares the Go package with watermill-kafka as it comes, but at acks=all.
func (b *bench) consumer() {
	t := newTable("The consumer package, 6 partitions", "Work", "Messages", "Plain", "Redrive", "Ratio")
	row := func(name string, count int, plain, ours func() result) {
		r := inTurn(plain, ours)
		t.row(name, count, r[0].perSecond, r[1].perSecond, ratio(r[1].perSecond, r[0].perSecond))
	}
	for _, work := range []struct {
		name  string
		count int
		err   error
	}{{"messages that succeed", *letters, nil}, {"messages that become dead letters", *letters / 10, errors.New("failed")}} {
		load := standardBacklog(work.count, 6)
		load.record = func(n int) *kgo.Record {
			record := workload.Standard(n)
			record.Headers = []kgo.RecordHeader{{Key: "correlation_id", Value: []byte(watermill.NewUUID())}, {Key: "type", Value: []byte("order")}}
			return record
		}
		topics, remove := b.fill(load)
		row(work.name, work.count,
			func() result { return b.timeConsumer(topics[0], work.count, work.err, b.addPlainHandler) },
			func() result { return b.timeConsumer(topics[0], work.count, work.err, b.addOurHandler) })
		remove()
	}

	count := *letters / 5
	order := json.RawMessage(workload.Order(0, 1024))
	row("sends from one goroutine", count, func() result {
		publisher := b.plainPublisher()
		return b.timeSends(count, publisher.Close, func(topic string) {
			check(publisher.Publish(topic, message.NewMessage(watermill.NewUUID(), must(json.Marshal(order)))))
		})
	}, func() result {
		sender := must(consumer.Kafka{Brokers: []string{b.kafka}}.Sender(consumer.SenderConfig{}))
		return b.timeSends(count, sender.Close, func(topic string) { sender.Send(context.Background(), topic, order) })
	})
	check(t.Flush())
}

func (b *bench) plainPublisher() message.Publisher {
	settings := wmkafka.DefaultSaramaSyncPublisherConfig()
	settings.Producer.RequiredAcks, settings.Version = sarama.WaitForAll, sarama.DefaultVersion
	return must(wmkafka.NewPublisher(wmkafka.PublisherConfig{Brokers: []string{b.kafka}, Marshaler: wmkafka.DefaultMarshaler{}, OverwriteSaramaConfig: settings}, nil))
}

type addHandler func(router *message.Router, topic string, handle message.NoPublishHandlerFunc) message.Publisher

func (b *bench) addPlainHandler(router *message.Router, topic string, handle message.NoPublishHandlerFunc) message.Publisher {
	publisher := b.plainPublisher()
	router.AddConsumerHandler(topic, topic, plainSubscriber(b.kafka, servers.UniqueName()), handle).
		AddMiddleware(must(middleware.PoisonQueue(publisher, topic+".DLT")), middleware.Recoverer)
	return publisher
}

func (b *bench) addOurHandler(router *message.Router, topic string, handle message.NoPublishHandlerFunc) message.Publisher {
	kafka := consumer.Kafka{Brokers: []string{b.kafka}}
	publisher := must(kafka.Publisher())
	c := must(consumer.New(consumer.Config{Group: servers.UniqueName(), Publisher: publisher, Retry: &consumer.Backoff{}, Logger: slog.New(slog.DiscardHandler)}))
	check(c.AddHandler(router, topic, kafka.Subscriber, handle))
	return publisher
}

// timeConsumer times a handler that always returns the same, from its first message to its last.
func (b *bench) timeConsumer(topic string, count int, outcome error, add addHandler) result {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	client := b.connect()
	defer client.Close()
	must(kadm.NewClient(client).CreateTopic(ctx, 6, 1, nil, topic+".DLT"))
	defer func() { must(kadm.NewClient(client).DeleteTopic(context.Background(), topic+".DLT")) }()

	var started, finished atomic.Int64
	var start atomic.Pointer[time.Time]
	var elapsed time.Duration
	router := must(message.NewRouter(message.RouterConfig{}, nil))
	router.AddMiddleware(func(next message.HandlerFunc) message.HandlerFunc {
		return func(msg *message.Message) ([]*message.Message, error) {
			if started.Add(1) == 1 {
				start.Store(new(time.Now()))
			}
			must(next(msg))
			if finished.Add(1) == int64(count) {
				elapsed = time.Since(*start.Load())
				stop()
			}
			return nil, nil
		}
	})
	defer add(router, topic, func(*message.Message) error { return outcome }).Close()
	check(router.Run(ctx))
	if outcome != nil {
		b.verifyRecords(topic+".DLT", count)
	}
	return result{perSecond: float64(count) / elapsed.Seconds()}
}

func (b *bench) timeSends(count int, finish func() error, send func(topic string)) result {
	topics, remove := b.fill(standardBacklog(0, 6))
	defer remove()
	start := time.Now()
	for range count {
		send(topics[0])
	}
	check(finish())
	elapsed := time.Since(start)
	b.verifyRecords(topics[0], count)
	return result{perSecond: float64(count) / elapsed.Seconds()}
}

func (b *bench) verifyRecords(topic string, want int) {
	client := b.connect()
	defer client.Close()
	var got int64
	must(kadm.NewClient(client).ListEndOffsets(context.Background(), topic)).Each(func(end kadm.ListedOffset) { got += end.Offset })
	if got != int64(want) {
		log.Panicf("%s has %d records, not %d", topic, got, want)
	}
}
