package router

import (
	"context"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/redrive/redrive/internal/queue"
)

// Inlet is a Watermill subscriber that its owner feeds, for records and ticks that are brought to
// Redrive and not fetched by it. It must not be fed once the router has been told to stop.
type Inlet struct {
	messages chan *message.Message
}

// NewInlet returns one for a single handler.
func NewInlet() *Inlet { return &Inlet{make(chan *message.Message)} }

// Subscribe implements message.Subscriber.
func (i *Inlet) Subscribe(ctx context.Context, _ string) (<-chan *message.Message, error) {
	context.AfterFunc(ctx, func() { close(i.messages) })
	return i.messages, nil
}

// Close has nothing to do: the router ends the subscription's context.
func (*Inlet) Close() error { return nil }

type causeKey struct{}

// Feed returns once the handler has finished with the batch, which is empty for a tick.
// Nil means that it was acknowledged.
func (i *Inlet) Feed(ctx context.Context, batch queue.Batch) error {
	cause := context.DeadlineExceeded
	if queue.Deliver(context.WithValue(ctx, causeKey{}, &cause), i.messages, batch) {
		return nil
	}
	return cause
}
