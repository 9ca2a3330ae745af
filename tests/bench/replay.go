//go:build real

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill"
	wmkafka "github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/components/requeuer"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/tests/servers"
	"github.com/redrive/redrive/tests/workload"
)

// plainRequeuer takes a broker, a group and a topic. It sends each record to its origin topic, with acks=all.
func plainRequeuer(args []string) {
	settings := wmkafka.DefaultSaramaSyncPublisherConfig()
	settings.Producer.RequiredAcks, settings.Version = sarama.WaitForAll, sarama.DefaultVersion
	publisher := must(wmkafka.NewPublisher(wmkafka.PublisherConfig{Brokers: args[:1], Marshaler: wmkafka.DefaultMarshaler{}, OverwriteSaramaConfig: settings}, nil))
	check(must(requeuer.NewRequeuer(requeuer.Config{
		Subscriber: plainSubscriber(args[0], args[1]), SubscribeTopic: args[2], Publisher: publisher,
		GeneratePublishTopic: func(p requeuer.GeneratePublishTopicParams) (string, error) {
			return p.Message.Metadata.Get(topicHeader), nil
		},
	}, watermill.NopLogger{})).Run(context.Background()))
}

// failedIn makes a backlog's letters come from a topic that exists.
func failedIn(origin string, load backlog) backlog {
	record := load.record
	load.record = func(n int) *kgo.Record {
		r, failure := record(n), workload.StandardFailure(n)
		failure.Topic = origin
		r.Headers = failure.Headers()
		return r
	}
	return load
}

func call[T any](c *contender, method, path, body string) (answer T) {
	var text bytes.Buffer
	check(c.try(method, path, []byte(body), &text))
	check(json.Unmarshal(text.Bytes(), &answer))
	return answer
}

// runJob times a job from its request, so with its planning, and verifies that it did all of its letters.
func (c *contender) runJob(request string) (letters int64, took time.Duration) {
	start := time.Now()
	j := call[api.Job](c, http.MethodPost, "/v1/jobs", request)
	await(20*time.Millisecond, func() bool {
		j = call[api.Job](c, http.MethodGet, fmt.Sprint("/v1/jobs/", j.ID), "")
		return j.State != "planning" && j.State != "running"
	})
	if j.State != "done" || j.Done != j.Total || j.Done == 0 {
		log.Panicf("the job is %s, and did %d of %d letters", j.State, j.Done, j.Total)
	}
	return j.Done, time.Since(start)
}

func (b *bench) replay() {
	t := newTable("Bulk replay to a topic of 6 partitions, acks=all", "Input", "Letters", "Requeuer", "Redis", "Ratio", "SQLite", "Peak MiB")
	client := b.connect()
	defer client.Close()
	sized := func(name string, count, size int) backlog {
		load := standardBacklog(count, 6)
		load.name, load.record = name, func(n int) *kgo.Record {
			return &kgo.Record{Key: fmt.Append(nil, n%100), Value: workload.Order(n, size)}
		}
		return load
	}
	for _, load := range []backlog{
		standardBacklog(*letters, 1), standardBacklog(*letters, 6), sized("100 keys, 100-byte values", *letters/2, 100), sized("500 KB values", *letters/200, 500_000),
	} {
		origin, removeOrigin := b.fill(standardBacklog(0, 6))
		source, removeSource := b.fill(failedIn(origin[0], load))
		arrived := func() int64 { return recordsIn(client, origin) }
		verified := func(run func() result) func() result {
			return func() result {
				before, r := arrived(), run()
				if got := arrived() - before; got != int64(load.count) {
					log.Panicf("%d records arrived, not %d", got, load.count)
				}
				return r
			}
		}
		redrive := func(store string) func() result {
			return verified(func() result {
				c := b.startRedrive(store, "--kafka", b.kafka, "--topics", source[0])
				defer c.stop()
				c.awaitStored(load.count)
				count, took := c.runJob(`{"action": "replay", "select": {}, "start": true}`)
				return result{perSecond: float64(count) / took.Seconds(), peakMiB: c.peakMiB()}
			})
		}
		r := inTurn(verified(func() result {
			before, first := arrived(), int64(0)
			c := b.newContender(false).start(must(os.Executable()), "plain-requeuer", b.kafka, servers.UniqueName(), source[0])
			defer c.stop()
			await(time.Millisecond, func() bool {
				first = arrived()
				return first > before
			})
			start, last := time.Now(), before+int64(load.count)
			await(20*time.Millisecond, func() bool { return arrived() >= last })
			return result{perSecond: float64(last-first) / time.Since(start).Seconds()}
		}), redrive("redis"), redrive("sqlite"))
		removeSource()
		removeOrigin()
		t.row(load.name, load.count, r[0].perSecond, r[1].perSecond, ratio(r[1].perSecond, r[0].perSecond), r[2].perSecond, peaks(r[1], r[2]))
	}
	check(t.Flush())
}
