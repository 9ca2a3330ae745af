package service

import (
	"context"
	"time"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
)

const retrierTimeout = time.Minute

// Retrier is the program's own way to replay a letter.
type Retrier interface {
	// Retry returns nil once the message is dealt with, and the letter is then replayed. After an
	// error or a panic, or a minute without an answer, the letter is open, with the error's text in its
	// history. Retry may be called concurrently, and again with the same ReplayID.
	Retry(ctx context.Context, l Letter) error
}

// RetrierFunc makes a function a Retrier.
type RetrierFunc func(ctx context.Context, l Letter) error

// Retry implements Retrier.
func (f RetrierFunc) Retry(ctx context.Context, l Letter) error { return f(ctx, l) }

// WithRetrier adds an endpoint that is a Retrier. Letters reach it by a Route whose destination has the name.
func WithRetrier(name string, retrier Retrier) Option {
	return func(o *options) { o.Targets[name] = retrierTarget(retrier) }
}

// Letter is a message that is being replayed. A nil slice is null, which differs from empty.
type Letter struct {
	ID int64
	// ReplayID is the same when one replay is sent again, so that a Retrier can deduplicate.
	ReplayID string

	// Topic, Partition, Offset and Service say where it failed. Those that are not known are "" or -1.
	Topic     string
	Partition int32
	Offset    int64
	Service   string

	// FailureType, FailureMessage and Stack describe its latest failure.
	FailureType, FailureMessage, Stack string

	Key     []byte
	Value   []byte
	Headers []Header
	// Envelope is the text that the key and value were taken out of, where they came in one.
	Envelope []byte
}

// Header is one of a message's headers. Names may repeat.
type Header = letter.Header

func retrierTarget(retrier Retrier) queue.Target {
	return queue.OneByOne{Timeout: retrierTimeout, Deliver: func(ctx context.Context, out queue.Outgoing) error {
		l := out.Letter
		return retrier.Retry(ctx, Letter{
			ID: int64(l.ID), ReplayID: l.ReplayID().String(),
			Topic: l.Origin.Topic, Partition: l.Origin.Partition, Offset: l.Origin.Offset, Service: l.Origin.Service,
			FailureType: l.Failure().Type, FailureMessage: l.Failure().Message, Stack: l.Failure().Stack,
			Key: out.Record.Key, Value: out.Record.Value, Headers: out.Record.Headers, Envelope: l.Envelope,
		})
	}}
}
