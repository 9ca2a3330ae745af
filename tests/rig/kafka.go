// Package rig runs Redrive for tests, and talks to it and to Kafka as outsiders would.
package rig

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/tests/servers"
)

// Patience bounds every wait for a condition.
const Patience = 90 * time.Second

// Kafka is a client that shares no code with Redrive's.
type Kafka struct {
	tb      testing.TB
	Address string
	// Prefix starts the name of each of the test's topics.
	Prefix string
	client *kgo.Client
	Admin  *kadm.Client
}

// NewKafka connects to the test's broker.
func NewKafka(tb testing.TB) *Kafka {
	k := &Kafka{tb: tb, Address: servers.Kafka(tb), Prefix: "t-" + servers.UniqueName() + "-"}
	k.client = k.Connect()
	k.Admin = kadm.NewClient(k.client)
	return k
}

// Connect returns another client, which writes uncompressed to the partition that a record names.
func (k *Kafka) Connect(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(k.Address), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.MetadataMinAge(10 * time.Millisecond),
		kgo.FetchMaxWait(100 * time.Millisecond),
	}, options...)...)
	require.NoError(k.tb, err)
	k.tb.Cleanup(client.Close)
	return client
}

// Topic creates one of the test's topics and returns its full name. Settings are name, value, ...
func (k *Kafka) Topic(name string, partitions int32, settings ...string) string {
	return k.Create(k.Prefix+name, partitions, settings...)
}

// Create creates a topic of exactly that name.
func (k *Kafka) Create(topic string, partitions int32, settings ...string) string {
	configs := map[string]*string{}
	for i := 0; i < len(settings); i += 2 {
		configs[settings[i]] = &settings[i+1]
	}
	_, err := k.Admin.CreateTopic(k.tb.Context(), partitions, 1, configs, topic)
	require.NoError(k.tb, err)
	Eventually(k.tb, "the topic to have leaders", func() bool {
		ends, err := k.Admin.ListEndOffsets(k.tb.Context(), topic)
		return err == nil && ends.Error() == nil && len(ends[topic]) == int(partitions)
	})
	return topic
}

// Delete removes topics, also after the test has ended.
func (k *Kafka) Delete(topics ...string) {
	_, _ = k.Admin.DeleteTopics(context.Background(), topics...)
}

// Produce writes records, and fills in their offsets.
func (k *Kafka) Produce(topic string, records ...*kgo.Record) {
	k.tb.Helper()
	for _, record := range records {
		record.Topic = topic
	}
	ctx, cancel := context.WithTimeout(k.tb.Context(), Patience)
	defer cancel()
	require.NoError(k.tb, k.client.ProduceSync(ctx, records...).FirstErr())
}

// Forget makes Produce look a topic's partitions up again.
func (k *Kafka) Forget(topic string) { k.client.PurgeTopicsFromClient(topic) }

// Records returns all that a topic holds now, in order within each partition.
func (k *Kafka) Records(topic string) []*kgo.Record {
	k.tb.Helper()
	ctx, cancel := context.WithTimeout(k.tb.Context(), Patience)
	defer cancel()
	ends, err := k.Admin.ListEndOffsets(ctx, topic)
	require.NoError(k.tb, err)
	require.NoError(k.tb, ends.Error())
	total := 0
	ends.Each(func(end kadm.ListedOffset) { total += int(end.Offset) })

	consumer := k.Connect(kgo.ConsumeTopics(topic), kgo.FetchMaxBytes(64<<20))
	defer consumer.Close()
	var records []*kgo.Record
	for len(records) < total {
		fetches := consumer.PollFetches(ctx)
		require.NoError(k.tb, fetches.Err())
		records = append(records, fetches.Records()...)
	}
	return records
}

// Next waits for a consumer's next record.
func (k *Kafka) Next(consumer *kgo.Client) *kgo.Record {
	k.tb.Helper()
	ctx, cancel := context.WithTimeout(k.tb.Context(), Patience)
	defer cancel()
	for {
		fetches := consumer.PollRecords(ctx, 1)
		require.NoError(k.tb, fetches.Err())
		if records := fetches.Records(); len(records) > 0 {
			return records[0]
		}
	}
}

// Exists reports whether the broker has a topic.
func (k *Kafka) Exists(topic string) bool {
	topics, err := k.Admin.ListTopics(k.tb.Context())
	require.NoError(k.tb, err)
	return topics.Has(topic)
}

// Committed sums a group's offsets in a topic.
func (k *Kafka) Committed(group, topic string) (sum int64) {
	offsets, _ := k.Admin.FetchOffsets(k.tb.Context(), group)
	for _, offset := range offsets[topic] {
		sum += offset.At
	}
	return sum
}

// Eventually waits for a condition.
func Eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 50*time.Millisecond) {
		require.True(tb, time.Now().Before(deadline), "waited too long for %s", what)
		time.Sleep(pause)
	}
}
