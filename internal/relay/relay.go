// Package relay passes records between Kafka and services that speak only HTTP.
package relay

import (
	"context"

	"github.com/redrive/redrive/internal/auth"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
)

// Relay is the producers and the consumers of a config.
type Relay struct {
	// Producers has them by id.
	Producers map[string]*Producer
	Consumers []*Consumer
	Metrics   *Metrics
}

// Topic takes new records.
type Topic interface {
	// Produce returns a receipt without an error only once the record is safe with the broker.
	Produce(ctx context.Context, record letter.Record) queue.Receipt
}

// Producer sends what is posted to it to one topic.
type Producer struct {
	Topic string
	To    Topic
	// Gate says who may post.
	Gate    *auth.Gate
	Metrics *Metrics
}

// Send counts the record if the broker takes it.
func (p *Producer) Send(ctx context.Context, record letter.Record) queue.Receipt {
	receipt := p.To.Produce(ctx, record)
	if receipt.Err == nil {
		p.Metrics.sent(p.Topic, receipt.Partition, len(record.Value))
	}
	return receipt
}
