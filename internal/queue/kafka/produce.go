package kafka

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/IBM/sarama"
)

// Redrive builds its own produce requests, because sarama's producer retries in the background,
// past the lease that allowed the send, and fails a whole batch for one record that is too large.

const (
	// Below the default limit of a topic, which applies to a whole batch.
	maxProduceBytes = 900 << 10
	produceAttempts = 5
	produceBackoff  = 100 * time.Millisecond
)

// These say that a partition cannot take a write right now. So does any error of the connection.
var passingErrors = []sarama.KError{
	sarama.ErrNotLeaderForPartition, sarama.ErrLeaderNotAvailable, sarama.ErrUnknownTopicOrPartition,
	sarama.ErrNotEnoughReplicas, sarama.ErrKafkaStorageError,
}

// After these two the records may be there, so a send does not try again by itself.
var outages = append([]sarama.KError{sarama.ErrRequestTimedOut, sarama.ErrNotEnoughReplicasAfterAppend}, passingErrors...)

// These blame a record, not the partition.
var recordErrors = []sarama.KError{sarama.ErrMessageSizeTooLarge, sarama.ErrMessageSetSizeTooLarge, sarama.ErrInvalidRecord}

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
		for i, p := range batch {
			p.receipt.Offset, p.receipt.Err = offset+int64(i), err
		}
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
			return e.produce(ctx, at, batch)
		})
		code, fromBroker := errors.AsType[sarama.KError](err)
		final := err == nil || fromBroker && !slices.Contains(passingErrors, code)
		if final || attempt+1 == produceAttempts || !sleep(ctx, produceBackoff<<attempt) {
			return offset, err
		}
	}
}

func (e *Endpoint) produce(ctx context.Context, at topicPartition, parcels []parcel) (int64, error) {
	settings := e.client.Config().Producer
	now := time.Now().Truncate(time.Millisecond)
	batch := &sarama.RecordBatch{
		Version: 2, Codec: settings.Compression, CompressionLevel: settings.CompressionLevel,
		FirstTimestamp: now, MaxTimestamp: now, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1,
		LastOffsetDelta: int32(len(parcels) - 1), //nolint:gosec // Bounded by maxProduceBytes.
		Records:         make([]*sarama.Record, len(parcels)),
	}
	for i, p := range parcels {
		record := &sarama.Record{OffsetDelta: int64(i), Key: p.record.Key, Value: p.record.Value}
		for _, h := range p.record.Headers {
			record.Headers = append(record.Headers, &sarama.RecordHeader{Key: []byte(h.Name), Value: h.Value})
		}
		batch.Records[i] = record
	}
	request := &sarama.ProduceRequest{
		Version: 9, RequiredAcks: settings.RequiredAcks,
		Timeout: int32(settings.Timeout.Milliseconds()), //nolint:gosec // A few seconds.
	}
	request.AddBatch(at.topic, at.partition, batch)

	leader, err := e.client.Leader(at.topic, at.partition)
	if err != nil {
		return 0, err
	}
	// Finding the leader can take long, and the caller may have given up meanwhile.
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	response, err := ask(leader, func(b *sarama.Broker) (*sarama.ProduceResponse, error) { return b.Produce(request) })
	if err != nil {
		return 0, err
	}
	block := response.GetBlock(at.topic, at.partition)
	if block == nil {
		return 0, sarama.ErrIncompleteResponse
	}
	return block.Offset, codeError(block.Err)
}
