//go:build real

package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/tests/servers"
	"github.com/redrive/redrive/tests/workload"
)

// backlog is dead letters that wait in Kafka.
type backlog struct {
	name               string
	count              int
	topics, partitions int
	record             func(n int) *kgo.Record
	compression        kgo.CompressionCodec
}

func standardBacklog(count, partitions int) backlog {
	return backlog{name: english.Plural(partitions, "partition", ""), count: count, topics: 1, partitions: partitions, record: workload.Standard}
}

func (b *bench) connect(options ...kgo.Opt) *kgo.Client {
	return must(kgo.NewClient(append(options, kgo.SeedBrokers(b.kafka), kgo.RecordPartitioner(kgo.ManualPartitioner()))...))
}

// fill creates the backlog's topics, and returns their names and a function that deletes them.
func (b *bench) fill(load backlog) (topics []string, remove func()) {
	ctx := context.Background()
	producer := b.connect(kgo.ProducerBatchCompression(load.compression), kgo.MaxBufferedBytes(32<<20), kgo.MetadataMinAge(50*time.Millisecond))
	admin := kadm.NewClient(producer)
	for range load.topics {
		topics = append(topics, "t-bench-"+servers.UniqueName())
	}
	check(must(admin.CreateTopics(ctx, int32(load.partitions), 1, nil, topics...)).Error()) //nolint:gosec // A few.
	for n := range load.count {
		record := load.record(n)
		record.Topic, record.Partition = topics[n%load.topics], int32(n%load.partitions) //nolint:gosec // A few.
		producer.Produce(ctx, record, func(_ *kgo.Record, err error) { check(err) })
	}
	check(producer.Flush(ctx))
	return topics, func() {
		must(admin.DeleteTopics(ctx, topics...))
		producer.Close()
	}
}

// timeIntake times a contender from its first stored letter to its last.
func timeIntake(c *contender, count int) result {
	defer c.stop()
	var first int64
	await(time.Millisecond, func() bool {
		first = c.stored()
		return first > 0
	})
	start := time.Now()
	await(10*time.Millisecond, func() bool { return c.stored() >= int64(count) })
	return c.finish(count, float64(int64(count)-first)/time.Since(start).Seconds())
}

func (b *bench) reading(topics []string) []string {
	return []string{"--kafka", b.kafka, "--topics", strings.Join(topics, ",")}
}

func (b *bench) startIntake(store string, topics []string) *contender {
	return b.startRedrive(store, b.reading(topics)...)
}

func (b *bench) startPlainIntake(baseline string, topics []string) *contender {
	return b.startBaseline(baseline, func(c *contender) []string {
		return []string{b.kafka, c.redis.Address, servers.UniqueName(), strings.Join(topics, ",")}
	})
}

func (b *bench) intake(title string, loads ...backlog) {
	t := newTable(title, "Input", "Letters", "Plain", "Batched", "Redis", "Ratio to plain", "To batched", "SQLite", "Share of Redis", "Peak MiB", "Redis bytes a letter, plain / Redrive")
	for _, load := range loads {
		topics, remove := b.fill(load)
		plain := func(baseline string) func() result {
			return func() result { return timeIntake(b.startPlainIntake(baseline, topics), load.count) }
		}
		r := inTurn(plain("plain-intake"), append(onEachStore(func(store string) result { return timeIntake(b.startIntake(store, topics), load.count) }), plain("batched-intake"))...)
		remove()
		t.row(load.name, load.count, r[0].perSecond, r[3].perSecond, r[1].perSecond, ratio(r[1].perSecond, r[0].perSecond), ratio(r[1].perSecond, r[3].perSecond),
			r[2].perSecond, ratio(r[2].perSecond, r[1].perSecond), peaks(r[1], r[2]), humanize.Comma(r[0].redisBytes)+" / "+humanize.Comma(r[1].redisBytes))
	}
	check(t.Flush())
}

func (b *bench) standardIntake() {
	b.intake("Intake from Kafka, standard workload", standardBacklog(*letters, 1), standardBacklog(*letters, 6))
}

func (b *bench) largeIntake() {
	b.intake("Intake from Kafka, a large backlog", standardBacklog(*large, 6))
}

func (b *bench) otherIntake() { b.intake("Intake from Kafka, other inputs", otherBacklogs()...) }

func otherBacklogs() []backlog {
	vary := func(name string, count int, change func(n int, r *kgo.Record)) backlog {
		load := standardBacklog(count, 6)
		load.name, load.record = name, func(n int) *kgo.Record {
			r := workload.Standard(n)
			change(n, r)
			return r
		}
		return load
	}
	count := *letters / 2
	zstd, spread := standardBacklog(count, 6), standardBacklog(count, 1)
	zstd.name, zstd.compression = "zstd batches", kgo.ZstdCompression()
	outage := vary("one 10 KB trace, zstd", count, func(_ int, r *kgo.Record) {
		f := workload.StandardFailure(0)
		f.Stack = strings.Repeat(f.Stack, 5)
		r.Value, r.Headers = r.Key, f.Headers()
	})
	outage.compression = kgo.ZstdCompression()
	spread.name, spread.topics = "500 topics", 500

	return []backlog{
		vary("100-byte values", count, func(_ int, r *kgo.Record) { r.Value = r.Value[:100] }),
		vary("500 KB values", count/50, func(n int, r *kgo.Record) { r.Value = workload.Order(n, 500_000) }),
		vary("random values", count, func(_ int, r *kgo.Record) { must(rand.Read(r.Value)) }),
		vary("no two traces alike", count, func(n int, r *kgo.Record) {
			f := workload.StandardFailure(n)
			f.Stack += fmt.Sprintf("\tat com.example.Generated%d.run(Unknown Source)\n", n)
			r.Headers = f.Headers()
		}),
		vary("JSON with escapes", count, func(_ int, r *kgo.Record) {
			r.Value = bytes.Replace(r.Value, []byte(`"city":"`), []byte(`"city":"\u00c9`), 1)
		}),
		zstd, outage, spread,
	}
}
