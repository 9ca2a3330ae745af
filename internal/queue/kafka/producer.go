package kafka

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redrive/redrive/internal/batch"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
)

const (
	// A key finds a topic's new partitions after this long.
	layoutKeptFor = 10 * time.Second
	// Records without a key stay on one partition for this many, so that concurrent ones make one batch.
	stickyRecords = 64
)

// Producer sends new records to one topic. Concurrent sends to one broker share a request, and nothing runs between sends.
type Producer struct {
	endpoint    *Endpoint
	topic       string
	partitioner queue.Partitioner

	keyless atomic.Uint32
	// refreshing is held by the one caller that asks for the layout.
	refreshing  sync.Mutex
	refreshedAt atomic.Int64

	mu sync.Mutex
	// Each broker has its own, so that one which is slow delays no other.
	queues map[int32]*batch.Queue[parcel]
}

// NewProducer does no I/O.
func (e *Endpoint) NewProducer(topic string, partitioner queue.Partitioner) *Producer {
	p := &Producer{endpoint: e, topic: topic, partitioner: partitioner, queues: map[int32]*batch.Queue[parcel]{}}
	p.keyless.Store(uint32(time.Now().UnixMicro())) //nolint:gosec // Only so that processes start on different partitions.
	return p
}

// Produce returns once the broker has the record, or has not taken it in time.
func (p *Producer) Produce(ctx context.Context, record letter.Record) (receipt queue.Receipt) {
	leader, err := p.route(ctx, record, &receipt)
	if err != nil {
		return queue.Receipt{Err: p.endpoint.explain(p.topic, err)}
	}
	if err := p.queueOf(leader).Do(ctx, parcel{topic: p.topic, record: record, receipt: &receipt}); err != nil {
		receipt.Err = err
	}
	return receipt
}

// route sets the receipt's partition, and returns its leader, or -1 if it has none just now.
func (p *Producer) route(ctx context.Context, record letter.Record, receipt *queue.Receipt) (leader int32, err error) {
	if err := p.refresh(ctx); err != nil {
		return 0, err
	}
	client := p.endpoint.client
	partitions, err := client.Partitions(p.topic)
	if err != nil {
		return 0, err
	}
	writable, _ := client.WritablePartitions(p.topic)
	if record.Key == nil && len(writable) > 0 {
		receipt.Partition = writable[int(p.keyless.Add(1)/stickyRecords)%len(writable)]
	} else if receipt.Partition, err = placeKey(partitioners[p.partitioner](p.topic), record.Key, int32(len(partitions))); err != nil { //nolint:gosec // Kafka counts them in 32 bits.
		return 0, err
	}
	if broker, err := client.Leader(p.topic, receipt.Partition); err == nil {
		return broker.ID(), nil
	}
	return -1, nil
}

// refresh lets the others go on with what is known, unless nothing is.
func (p *Producer) refresh(ctx context.Context) error {
	at := p.refreshedAt.Load()
	if at != 0 && (time.Since(time.UnixMilli(at)) < layoutKeptFor || !p.refreshing.TryLock()) {
		return nil
	}
	if at != 0 {
		defer p.refreshing.Unlock()
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err := await(ctx, func() (any, error) { return nil, p.endpoint.client.RefreshMetadata(p.topic) })
	if err != nil {
		p.refreshedAt.Store(0)
		return err
	}
	p.refreshedAt.Store(time.Now().UnixMilli())
	return nil
}

func (p *Producer) queueOf(leader int32) *batch.Queue[parcel] {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.queues[leader] == nil {
		// sarama has one request at a time on a connection.
		p.queues[leader] = batch.NewSerialQueue(p.endpoint.Patience(), func(ctx context.Context, parcels []parcel) error {
			p.endpoint.dispatch(ctx, parcels)
			return nil
		})
	}
	return p.queues[leader]
}
