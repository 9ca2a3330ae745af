package kafka

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redrive/redrive/internal/pacing"

	"github.com/IBM/sarama"
)

// Redrive builds its own produce requests, because sarama's producer retries in the background,
// past the lease that allowed the send, and fails a whole batch for one record that is too large.

const (
	// Below the default limit of a topic, which applies to a whole batch.
	maxProduceBytes = 900 << 10
	bestZstdLevel   = 11
	produceAttempts = 5
	produceBackoff  = 100 * time.Millisecond
)

// These say that a partition cannot take a write right now. So does any error of the connection.
var passingErrors = []sarama.KError{
	sarama.ErrNotLeaderForPartition, sarama.ErrLeaderNotAvailable, sarama.ErrUnknownTopicOrPartition,
	sarama.ErrNotEnoughReplicas, sarama.ErrKafkaStorageError,
}

// After these two the records may be there, so a send does not try again by itself.
var doubtfulErrors = []sarama.KError{sarama.ErrRequestTimedOut, sarama.ErrNotEnoughReplicasAfterAppend}

var outages = slices.Concat(doubtfulErrors, passingErrors)

// These blame a record, not the partition.
var recordErrors = []sarama.KError{sarama.ErrMessageSizeTooLarge, sarama.ErrMessageSetSizeTooLarge, sarama.ErrInvalidRecord}

// landing is the offset of a batch's first record, or why it has none.
type landing struct {
	offset int64
	err    error
}

func settle(batch []parcel, landed landing) {
	for i, p := range batch {
		p.receipt.Offset, p.receipt.Err = landed.offset+int64(i), landed.err
	}
}

// produceAll sends a partition's records in order. A record at fault fails alone. Any other failure
// stops the rest, which would otherwise overtake it.
func (e *Endpoint) produceAll(ctx context.Context, at topicPartition, parcels []parcel) {
	limit := len(parcels)
	for len(parcels) > 0 {
		batch := parcels[:fitting(parcels[:min(limit, len(parcels))])]
		offset, err := e.produceWithRetries(ctx, at, batch)
		code, _ := errors.AsType[sarama.KError](err)
		switch blamesRecord := slices.Contains(recordErrors, code); {
		case blamesRecord && len(batch) > 1:
			limit = len(batch) / 2
			continue
		case err != nil && !blamesRecord:
			batch = parcels
		}
		if err != nil {
			err = e.explain(at.topic, err)
		}
		settle(batch, landing{offset, err})
		parcels, limit = parcels[len(batch):], min(2*limit, len(parcels))
	}
}

// fitting returns how many parcels make one batch: at least one.
func fitting(parcels []parcel) int {
	const framing = 32
	size := 0
	for i, p := range parcels {
		if size += p.record.Size() + framing; size > maxProduceBytes && i > 0 {
			return i
		}
	}
	return len(parcels)
}

func (e *Endpoint) produceWithRetries(ctx context.Context, at topicPartition, batch []parcel) (offset int64, err error) {
	for attempt := 0; ; attempt++ {
		offset, err = await(ctx, func() (int64, error) {
			if attempt > 0 {
				// Should this fail, the send does too, and says why.
				_ = e.client.RefreshMetadata(at.topic)
			}
			landed, err := e.produce(ctx, shipment{at: batch})
			return landed[at].offset, cmp.Or(err, landed[at].err)
		})
		code, fromBroker := errors.AsType[sarama.KError](err)
		final := err == nil || fromBroker && !slices.Contains(passingErrors, code)
		if final || attempt+1 == produceAttempts || !pacing.Sleep(ctx, produceBackoff<<attempt) {
			return offset, err
		}
	}
}

// produce makes one request, to the leader of any of the partitions.
func (e *Endpoint) produce(ctx context.Context, batches shipment) (map[topicPartition]landing, error) {
	settings := e.client.Config().Producer
	request := &sarama.ProduceRequest{
		Version: 9, RequiredAcks: settings.RequiredAcks,
		Timeout: int32(settings.Timeout.Milliseconds()), //nolint:gosec // A few seconds.
	}
	var some topicPartition
	for at, parcels := range batches {
		some = at
		request.AddBatch(at.topic, at.partition, e.batchOf(parcels))
	}
	leader, err := e.client.Leader(some.topic, some.partition)
	// Finding the leader can take long, and the caller may have given up meanwhile.
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	response, err := ask(leader, func(b *sarama.Broker) (*sarama.ProduceResponse, error) { return b.Produce(request) })
	if err != nil {
		return nil, err
	}
	landed := make(map[topicPartition]landing, len(batches))
	for at := range batches {
		if block := response.GetBlock(at.topic, at.partition); block != nil {
			landed[at] = landing{block.Offset, codeError(block.Err)}
		} else {
			landed[at] = landing{err: sarama.ErrIncompleteResponse}
		}
	}
	return landed, nil
}

func (e *Endpoint) batchOf(parcels []parcel) *sarama.RecordBatch {
	settings, now := &e.client.Config().Producer, time.Now().Truncate(time.Millisecond)
	batch := &sarama.RecordBatch{
		Version: 2, Codec: settings.Compression, CompressionLevel: settings.CompressionLevel,
		FirstTimestamp: now, MaxTimestamp: now, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1,
		LastOffsetDelta: int32(len(parcels) - 1), //nolint:gosec // Bounded by maxProduceBytes.
		Records:         make([]*sarama.Record, len(parcels)),
	}
	for i, p := range parcels {
		if p.squeezed {
			batch.Codec, batch.CompressionLevel = sarama.CompressionZSTD, bestZstdLevel
		}
		record := &sarama.Record{OffsetDelta: int64(i), Key: p.record.Key, Value: p.record.Value, Headers: make([]*sarama.RecordHeader, len(p.record.Headers))}
		for j, h := range p.record.Headers {
			record.Headers[j] = &sarama.RecordHeader{Key: []byte(h.Name), Value: h.Value}
		}
		batch.Records[i] = record
	}
	return batch
}
