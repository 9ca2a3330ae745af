package consumer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
	"go.opentelemetry.io/otel/propagation"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue/lossless"
)

// With this many sends unconfirmed, Send waits: sarama would queue without limit during an outage.
const maxPending = 10_000

// ErrClosed is the result of a send to a Sender that was closed.
var ErrClosed = errors.New("consumer: the sender is closed")

// SenderConfig says how values become records.
type SenderConfig struct {
	// Convert makes the bytes. Nil means JSON.
	Convert func(value any) ([]byte, error)
	// CorrelationHeader names the header for the correlation id. Empty means Watermill's, correlation_id.
	CorrelationHeader string
}

// Sender sends values to Kafka without waiting. It is safe for concurrent use.
type Sender struct {
	config   SenderConfig
	producer sarama.AsyncProducer
	room     chan struct{}
	readers  sync.WaitGroup

	mu       sync.Mutex
	closed   bool
	pending  map[*Result]struct{}
	failed   int
	firstErr error
}

// Sender connects a sender. Close it before the program ends, or the last sends are lost.
func (k Kafka) Sender(config SenderConfig) (*Sender, error) {
	if config.Convert == nil {
		config.Convert = json.Marshal
	}
	config.CorrelationHeader = cmp.Or(config.CorrelationHeader, middleware.CorrelationIDMetadataKey)
	// With many sends in flight, retries could otherwise repeat or reorder them.
	settings := k.settings(func(s *sarama.Config) { s.Producer.Idempotent, s.Net.MaxOpenRequests = true, 1 })
	byKey := settings.Producer.Partitioner
	settings.Producer.Partitioner = func(topic string) sarama.Partitioner { return strictPartitioner{byKey(topic)} }
	settings.Producer.Return.Successes, settings.Producer.Return.Errors = true, true
	producer, err := sarama.NewAsyncProducer(k.Brokers, settings)
	if err != nil {
		return nil, err
	}
	s := &Sender{config: config, producer: producer, room: make(chan struct{}, maxPending), pending: map[*Result]struct{}{}}
	answer := func(msg *sarama.ProducerMessage, err error) {
		<-s.room
		result := msg.Metadata.(*Result) //nolint:forcetypeassert // Send sets it.
		result.partition, result.offset = msg.Partition, msg.Offset
		s.finish(result, err)
	}
	s.readers.Go(func() {
		for msg := range producer.Successes() {
			answer(msg, nil)
		}
	})
	s.readers.Go(func() {
		for failure := range producer.Errors() {
			answer(failure.Msg, failure)
		}
	})
	return s, nil
}

// strictPartitioner passes on a partition that was asked for, so that one which does not exist is an error.
type strictPartitioner struct {
	sarama.Partitioner
}

func (p strictPartitioner) Partition(msg *sarama.ProducerMessage, partitions int32) (int32, error) {
	if msg.Partition != letter.Unknown {
		return msg.Partition, nil
	}
	return p.Partitioner.Partition(msg, partitions)
}

// SendOption sets something optional about one send.
type SendOption func(*outgoing)

type outgoing struct {
	letter.Record

	partition int32
}

// WithKey sets the key, which picks the partition as it does in Java.
func WithKey(key string) SendOption {
	return func(o *outgoing) { o.Key = append([]byte{}, key...) }
}

// WithPartition sets the partition.
func WithPartition(partition int32) SendOption {
	return func(o *outgoing) { o.partition = partition }
}

// WithHeader adds a header.
func WithHeader(name string, value []byte) SendOption {
	return func(o *outgoing) { o.Headers = append(o.Headers, letter.Header{Name: name, Value: value}) }
}

// Send converts a value and queues it. A nil value is a tombstone. The record gets the context's
// correlation id, or a new one, and its W3C trace context. Sends to one partition keep their order.
func (s *Sender) Send(ctx context.Context, topic string, value any, options ...SendOption) *Result {
	result := &Result{done: make(chan struct{})}
	s.mu.Lock()
	closed := s.closed
	s.pending[result] = struct{}{}
	s.mu.Unlock()

	record, err := s.recordFor(ctx, value)
	if closed {
		err = ErrClosed
	}
	if err == nil {
		select {
		case s.room <- struct{}{}:
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if err != nil {
		s.finish(result, err)
		return result
	}
	out := outgoing{Record: record, partition: letter.Unknown}
	for _, option := range options {
		option(&out)
	}
	msg := lossless.ProducerMessage(topic, out.partition, out.Record)
	msg.Metadata = result
	s.producer.Input() <- msg
	return result
}

func (s *Sender) recordFor(ctx context.Context, value any) (record letter.Record, err error) {
	if value != nil {
		if record.Value, err = s.config.Convert(value); err != nil {
			return record, fmt.Errorf("consumer: convert a %T: %w", value, err)
		}
	}
	id := CorrelationID(ctx)
	if id == "" {
		id = watermill.NewUUID()
	}
	record.Headers = []letter.Header{{Name: s.config.CorrelationHeader, Value: []byte(id)}}
	trace := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, trace)
	for _, name := range slices.Sorted(maps.Keys(trace)) {
		record.Headers = append(record.Headers, letter.Header{Name: name, Value: []byte(trace[name])})
	}
	return record, nil
}

func (s *Sender) finish(result *Result, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.pending, result)
	if err != nil {
		if s.failed++; s.failed == 1 {
			s.firstErr = err
		}
	}
	result.err = err
	close(result.done)
}

// Flush waits for every earlier send. It returns an error if any has failed since the last Flush.
func (s *Sender) Flush(ctx context.Context) error {
	s.mu.Lock()
	earlier := slices.Collect(maps.Keys(s.pending))
	s.mu.Unlock()
	for _, result := range earlier {
		select {
		case <-result.done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	failed, firstErr := s.failed, s.firstErr
	if s.failed, s.firstErr = 0, nil; failed > 0 {
		return fmt.Errorf("consumer: %d of the sends failed; the first: %w", failed, firstErr)
	}
	return nil
}

// Close flushes and disconnects.
func (s *Sender) Close() error {
	s.mu.Lock()
	wasClosed := s.closed
	s.closed = true
	s.mu.Unlock()
	err := s.Flush(context.Background())
	if !wasClosed {
		s.producer.AsyncClose()
	}
	s.readers.Wait()
	return err
}

// Result is the outcome of one send.
type Result struct {
	done      chan struct{}
	partition int32
	offset    int64
	err       error
}

// Wait returns where the record is, once every replica has it.
func (r *Result) Wait(ctx context.Context) (partition int32, offset int64, err error) {
	select {
	case <-r.done:
		return r.partition, r.offset, r.err
	case <-ctx.Done():
		return 0, 0, ctx.Err()
	}
}
