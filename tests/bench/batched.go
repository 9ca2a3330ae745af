//go:build real

package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/IBM/sarama"
	goredis "github.com/redis/go-redis/v9"
)

const rivalBatch = 500

func batchingSettings() *sarama.Config {
	settings := sarama.NewConfig()
	settings.Consumer.Offsets.Initial, settings.Consumer.Fetch.Default, settings.ChannelBufferSize = sarama.OffsetOldest, 4<<20, 2*rivalBatch
	return settings
}

// batchedIntake takes what plainIntake does, and writes the same, with one MULTI for up to 500 records.
func batchedIntake(args []string) {
	group := must(sarama.NewConsumerGroup(args[:1], args[2], batchingSettings()))
	check(group.Consume(context.Background(), strings.Split(args[3], ","), batcher{goredis.NewClient(&goredis.Options{Addr: args[1], ReadTimeout: patience, PoolTimeout: patience})}))
}

type batcher struct{ redis *goredis.Client }

func (batcher) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (batcher) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (b batcher) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	ctx, tx, waiting := session.Context(), b.redis.TxPipeline(), 0
	for m := range claim.Messages() {
		fields, headers := []any{"key", m.Key, "value", m.Value}, map[string][]byte{}
		for _, h := range m.Headers {
			fields, headers[string(h.Key)] = append(fields, h.Key, h.Value), h.Value
		}
		queuePlain(ctx, tx, fmt.Sprintf("%s/%d/%d", m.Topic, m.Partition, m.Offset), string(headers[topicHeader]), string(headers[causeHeader]), fields)
		if waiting++; waiting == rivalBatch || m.Offset+1 == claim.HighWaterMarkOffset() {
			must(tx.Exec(ctx))
			session.MarkMessage(m, "")
			waiting = 0
		}
	}
	return nil
}
