package kafka_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/queue/kafka"
	"github.com/redrive/redrive/internal/router"
	"github.com/redrive/redrive/internal/store/sqlite"
	"github.com/redrive/redrive/tests/rig"
)

func connect(t *testing.T, k *rig.Kafka, config kafka.Config) *kafka.Endpoint {
	config.Name, config.Brokers, config.Topics, config.Group = "default", []string{k.Address}, []string{k.Prefix + "*.DLT"}, k.Prefix
	endpoint, err := kafka.NewEndpoint(config, slog.New(slog.NewTextHandler(t.Output(), nil)))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, endpoint.Close()) })
	return endpoint
}

// receiver takes its time, or panics, when a record's value says so.
type receiver struct {
	router.Receiver
	release chan struct{}

	mu     sync.Mutex
	values []string
}

func (r *receiver) Receive(ctx context.Context, batch queue.Batch) error {
	var values []string
	for _, d := range batch.Deliveries {
		values = append(values, string(d.Record.Value))
	}
	if slices.Contains(values, "bad") {
		panic("bad")
	}
	r.mu.Lock()
	r.values = append(r.values, values...)
	r.mu.Unlock()
	if slices.Contains(values, "slow") {
		select {
		case <-r.release:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (*receiver) Poisoned(context.Context, queue.Delivery) error { return nil }

func (r *receiver) await(t *testing.T, value string) {
	rig.Eventually(t, value, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return slices.Contains(r.values, value)
	})
}

func receive(t *testing.T, k *rig.Kafka) *receiver {
	endpoint, r := connect(t, k, kafka.Config{}), &receiver{release: make(chan struct{})}
	ledger, err := sqlite.Open(t.TempDir()+"/redrive.db", 1)
	require.NoError(t, err)
	shared, err := router.New(slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	require.NoError(t, shared.AddQueue("ingest", endpoint.NewSubscriber(ledger), r, endpoint.NewPoisonPublisher()))
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, shared.Run(t.Context())) })
	t.Cleanup(func() {
		running.Wait()
		require.NoError(t, ledger.Close())
	})
	return r
}

func TestNoOffsetIsCommittedPastABatchThatIsNotAcknowledged(t *testing.T) {
	t.Parallel()
	k := rig.NewKafka(t)
	held, other := k.Topic("held.DLT", 1), k.Topic("other.DLT", 1)
	r := receive(t, k)
	for _, value := range []string{"first", "slow", "overtakes"} {
		k.Produce(held, &kgo.Record{Value: []byte(value)})
		r.await(t, value)
	}
	k.Produce(other, &kgo.Record{})
	rig.Eventually(t, "a later commit", func() bool { return k.Committed(k.Prefix, other) == 1 })
	assert.EqualValues(t, 1, k.Committed(k.Prefix, held))

	close(r.release)
	rig.Eventually(t, "the commit", func() bool { return k.Committed(k.Prefix, held) == 3 })
}

func TestThePoisonTopicGetsTheRecordAtFaultWhole(t *testing.T) {
	t.Parallel()
	k := rig.NewKafka(t)
	source := k.Topic("orders.DLT", 1)
	headers := []kgo.RecordHeader{{Key: "a", Value: []byte("1")}, {Key: "x"}, {Key: "a", Value: []byte{}}}
	k.Produce(source, &kgo.Record{Value: []byte("before")}, &kgo.Record{Key: []byte(source), Value: []byte("bad"), Headers: headers}, &kgo.Record{Value: []byte("after")})
	r := receive(t, k)
	rig.Eventually(t, "the commit", func() bool { return k.Committed(k.Prefix, source) == 3 })
	r.await(t, "before")
	r.await(t, "after")

	poisoned := slices.DeleteFunc(k.Records("redrive.poison"), func(r *kgo.Record) bool { return string(r.Key) != source })
	require.Len(t, poisoned, 1)
	assert.Equal(t, "bad", string(poisoned[0].Value))
	assert.Equal(t, append(headers,
		kgo.RecordHeader{Key: "redrive-poison-source", Value: []byte(source + "/0/1")},
		kgo.RecordHeader{Key: "redrive-poison-reason", Value: []byte("permanent fault: Redrive panicked with a value of type string")},
	), poisoned[0].Headers)
}

func TestABatchKeepsItsOrderAndOnlyTheRecordAtFaultFails(t *testing.T) {
	t.Parallel()
	k := rig.NewKafka(t)
	orders := k.Topic("orders", 1, "max.message.bytes", "10000")
	records := make([]queue.Outgoing, 300)
	for i := range records {
		records[i] = queue.Outgoing{Topic: orders, Record: letter.Record{Value: fmt.Appendf(nil, "%0100d", i)}}
	}
	records[100].Record.Value = make([]byte, 10001)
	records[200].Topic = k.Prefix + "missing"

	receipts := connect(t, k, kafka.Config{}).Send(t.Context(), records)
	require.ErrorContains(t, receipts[100].Err, "too large")
	require.ErrorContains(t, receipts[200].Err, "does not exist")
	landed := k.Records(orders)
	require.Len(t, landed, 298)
	receipts, records = slices.Delete(slices.Delete(receipts, 200, 201), 100, 101), slices.Delete(slices.Delete(records, 200, 201), 100, 101)
	for i, record := range landed {
		require.Equal(t, queue.Receipt{Offset: record.Offset}, receipts[i])
		require.Equal(t, records[i].Record.Value, record.Value)
	}
}

func TestCompressionLetsALargeRecordThrough(t *testing.T) {
	t.Parallel()
	k := rig.NewKafka(t)
	orders := k.Topic("orders", 1, "max.message.bytes", "10000")
	value := []byte(strings.Repeat("order ", 10000))
	for _, codec := range []string{"gzip", "snappy", "lz4", "zstd"} {
		receipts := connect(t, k, kafka.Config{Compression: codec}).Send(t.Context(), []queue.Outgoing{{Topic: orders, Record: letter.Record{Value: value}}})
		require.NoError(t, receipts[0].Err, codec)
		assert.Equal(t, value, k.Records(orders)[receipts[0].Offset].Value)
	}
}
