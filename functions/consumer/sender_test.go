package consumer_test

import (
	"context"
	"fmt"
	"strconv"
	"testing"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.opentelemetry.io/otel/propagation"

	"github.com/redrive/redrive/functions/consumer"
	"github.com/redrive/redrive/tests/rig"
)

func newSender(t *testing.T, k *rig.Kafka, config consumer.SenderConfig) *consumer.Sender {
	sender, err := consumer.Kafka{Brokers: []string{k.Address}}.Sender(config)
	require.NoError(t, err)
	t.Cleanup(func() { _ = sender.Close() })
	return sender
}

func TestASendTakesAnyValueAndAddsTheContextsIDs(t *testing.T) {
	t.Parallel()
	k := rig.NewKafka(t)
	orders, sender := k.Topic("orders", 7), newSender(t, k, consumer.SenderConfig{})
	const traceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	ctx := propagation.TraceContext{}.Extract(consumer.WithCorrelationID(t.Context(), "c-1"), propagation.MapCarrier{"traceparent": traceparent})
	reader := k.Connect(kgo.ConsumeTopics(orders))

	partition, offset, err := sender.Send(ctx, orders, struct{ ID int }{7}, consumer.WithKey("order-7")).Wait(ctx)
	require.NoError(t, err)
	r := k.Next(reader)
	assert.Equal(t, []any{"order-7", `{"ID":7}`, partition, offset}, []any{string(r.Key), string(r.Value), r.Partition, r.Offset})
	assert.EqualValues(t, kgo.StickyKeyPartitioner(nil).ForTopic("").Partition(r, 7), partition)
	assert.Equal(t, []kgo.RecordHeader{{Key: "correlation_id", Value: []byte("c-1")}, {Key: "traceparent", Value: []byte(traceparent)}}, r.Headers)

	own := newSender(t, k, consumer.SenderConfig{CorrelationHeader: "correlationId", Convert: func(v any) ([]byte, error) { return fmt.Append(nil, v), nil }})
	own.Send(t.Context(), orders, "text", consumer.WithPartition(5))
	own.Send(t.Context(), orders, nil, consumer.WithPartition(5))
	require.NoError(t, own.Close())
	r = k.Next(reader)
	assert.Equal(t, []any{[]byte(nil), "text", int32(5), "correlationId"}, []any{r.Key, string(r.Value), r.Partition, r.Headers[0].Key})
	assert.NotEmpty(t, r.Headers[0].Value)
	assert.Nil(t, k.Next(reader).Value)
}

func TestAFlushWaitsForEverySendAndTellsOfThoseThatFailed(t *testing.T) {
	t.Parallel()
	k := rig.NewKafka(t)
	orders, sender, ctx := k.Topic("orders", 1), newSender(t, k, consumer.SenderConfig{}), t.Context()
	const count = 12_000
	for n := range count {
		sender.Send(ctx, orders, n)
	}
	require.NoError(t, sender.Flush(ctx))
	records := k.Records(orders)
	require.Len(t, records, count)
	for n, r := range records {
		require.Equal(t, strconv.Itoa(n), string(r.Value))
	}

	_, _, err := sender.Send(ctx, orders, 1, consumer.WithPartition(1)).Wait(ctx)
	require.ErrorIs(t, err, sarama.ErrInvalidPartition)
	sender.Send(ctx, orders, func() {})
	require.ErrorContains(t, sender.Flush(ctx), "2 of the sends failed")
	require.NoError(t, sender.Flush(ctx))

	require.NoError(t, sender.Close())
	_, _, err = sender.Send(context.Background(), orders, 1).Wait(ctx)
	require.ErrorIs(t, err, consumer.ErrClosed)
}
