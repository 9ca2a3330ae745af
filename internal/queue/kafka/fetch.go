package kafka

import (
	"cmp"
	"encoding/binary"
	"reflect"
	"slices"
	"time"

	"github.com/IBM/sarama"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
)

// Redrive sends its own fetch requests, because sarama's consumer hands over one record at a time,
// buffers for every partition whatever the total, and hides the offsets of transaction markers,
// which would show as lag for ever.

const anyLeaderEpoch = -1

func newFetchRequest(wait time.Duration, maxBytes int32) *sarama.FetchRequest {
	return &sarama.FetchRequest{
		// sarama lowers the version to what the broker speaks.
		Version:      12,
		MaxWaitTime:  int32(wait.Milliseconds()), //nolint:gosec // Under a second.
		MinBytes:     1,
		MaxBytes:     maxBytes,
		Isolation:    sarama.ReadCommitted,
		SessionEpoch: -1,
	}
}

func fetch(leader *sarama.Broker, request *sarama.FetchRequest) (*sarama.FetchResponse, error) {
	return ask(leader, func(b *sarama.Broker) (*sarama.FetchResponse, error) { return b.Fetch(request) })
}

func (e *Endpoint) place(topic string, partition int32, offset int64) letter.Place {
	return letter.Place{Endpoint: e.config.Name, Topic: topic, Partition: partition, Offset: offset}
}

// readBlock returns the committed records from an offset on, and the offset to ask for next.
func readBlock(block *sarama.FetchResponseBlock, from letter.Place) ([]queue.Delivery, int64, error) {
	// A throttled response has no blocks.
	if block == nil {
		return nil, from.Offset, nil
	}
	if err := codeError(block.Err); err != nil {
		return nil, from.Offset, err
	}
	r := blockReader{next: from, aborting: map[int64]bool{}}
	r.aborted = slices.SortedFunc(slices.Values(block.AbortedTransactions), func(a, b *sarama.AbortedTransaction) int {
		return cmp.Compare(a.FirstOffset, b.FirstOffset)
	})
	for _, records := range block.RecordsSet {
		if records.RecordBatch != nil {
			r.readBatch(records.RecordBatch)
		} else if records.MsgSet != nil {
			r.readLegacy(records.MsgSet)
		}
	}
	if len(block.RecordsSet) == 0 {
		r.skipTo(pastEmptyBatches(block))
	}
	return r.deliveries, r.next.Offset, nil
}

// pastEmptyBatches gets past batches that compaction has emptied. sarama leaves them out of a block,
// and says where they end in an unexported field alone.
func pastEmptyBatches(block *sarama.FetchResponseBlock) int64 {
	if next := reflect.ValueOf(block).Elem().FieldByName("recordsNextOffset"); !next.IsNil() {
		return next.Elem().Int()
	}
	return 0
}

type blockReader struct {
	deliveries []queue.Delivery
	next       letter.Place
	// aborted lists transactions that start further on; aborting has the producers that are within one.
	aborted  []*sarama.AbortedTransaction
	aborting map[int64]bool
}

func (r *blockReader) skipTo(offset int64) { r.next.Offset = max(r.next.Offset, offset) }

func (r *blockReader) readBatch(batch *sarama.RecordBatch) {
	if batch.PartialTrailingRecord {
		r.skipTo(batch.FirstOffset)
		return
	}
	for len(r.aborted) > 0 && r.aborted[0].FirstOffset <= batch.LastOffset() {
		r.aborting[r.aborted[0].ProducerID], r.aborted = true, r.aborted[1:]
	}
	switch {
	case batch.Control:
		if isAbortMarker(batch.Records[0].Key) {
			delete(r.aborting, batch.ProducerID)
		}
	case !batch.IsTransactional || !r.aborting[batch.ProducerID]:
		r.deliveries = slices.Grow(r.deliveries, len(batch.Records))
		for _, record := range batch.Records {
			at := batch.FirstTimestamp.Add(record.TimestampDelta)
			if batch.LogAppendTime {
				at = batch.MaxTimestamp
			}
			headers := make([]letter.Header, len(record.Headers))
			for i, h := range record.Headers {
				headers[i] = letter.Header{Name: letter.AsText(h.Key), Value: h.Value}
			}
			r.add(batch.FirstOffset+record.OffsetDelta, at, letter.Record{Key: record.Key, Value: record.Value, Headers: headers})
		}
	}
	r.skipTo(batch.LastOffset() + 1)
}

// The key of a control record is a version and a type, two bytes each.
func isAbortMarker(key []byte) bool {
	return len(key) >= 4 && sarama.ControlRecordType(binary.BigEndian.Uint16(key[2:])) == sarama.ControlRecordAbort
}

// readLegacy reads the formats from before Kafka 0.11, which an old topic can still hold.
func (r *blockReader) readLegacy(set *sarama.MessageSet) {
	for _, outer := range set.Messages {
		inner := outer.Messages()
		for _, m := range inner {
			offset, at := m.Offset, m.Msg.Timestamp
			if m.Msg.Version >= 1 {
				// Offsets inside a compressed message are relative; the outer one is that of the last.
				offset += outer.Offset - inner[len(inner)-1].Offset
			}
			if outer.Msg.LogAppendTime {
				at = outer.Msg.Timestamp
			}
			r.add(offset, at, letter.Record{Key: m.Msg.Key, Value: m.Msg.Value})
		}
	}
}

func (r *blockReader) add(offset int64, at time.Time, record letter.Record) {
	if offset < r.next.Offset {
		return
	}
	r.next.Offset = offset
	r.deliveries = append(r.deliveries, queue.Delivery{Record: record, Source: r.next, Time: max(letter.At(at), -1)})
	r.next.Offset++
}
