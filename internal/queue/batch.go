// Package queue says what Redrive needs from a broker: batches to read, and a target to send to.
package queue

import (
	"context"
	"errors"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/redrive/redrive/internal/letter"
)

// Delivery is a record as it was read from a source.
type Delivery struct {
	Record letter.Record
	Source letter.Place
	// Time is the record's own timestamp, or negative when it has none.
	Time letter.Instant
	// MessageID, if set, tells the record from all others of its source, in place of an offset.
	MessageID string
	// OriginTopic and Reason are what the broker says beside the record. Its headers, if they tell, come first.
	OriginTopic, Reason string
	// Problem, if set, says why Record holds what came as it came, and not the record's own bytes.
	Problem string
}

// Batch is deliveries that are acknowledged together.
type Batch struct {
	Deliveries []Delivery
	// Turn is closed once the batch before this one is done. A handler may prepare early, but keeps
	// the order by waiting for it before it writes. Nil means that there is nothing to wait for.
	Turn <-chan struct{}
	// Handled, where it is set, must be told of each delivery that is done with. Only that moves its offset on.
	Handled func(index int)
}

// AwaitTurn returns when the batch may be written.
func (b Batch) AwaitTurn(ctx context.Context) error {
	if b.Turn == nil {
		return nil
	}
	select {
	case <-b.Turn:
		return nil
	case <-ctx.Done():
	}
	// If both are ready, the turn wins, so that finished work counts at shutdown.
	select {
	case <-b.Turn:
		return nil
	default:
		return ctx.Err()
	}
}

type batchKey struct{}

// NewMessage wraps a batch for the router. The batch rides in the context, because a Watermill
// message has no place for keys, nulls or ordered headers, and encoding it would copy every byte.
func NewMessage(ctx context.Context, batch Batch) *message.Message {
	return message.NewMessageWithContext(context.WithValue(ctx, batchKey{}, batch), "", nil)
}

// ErrNacked means that the router did not acknowledge a batch.
var ErrNacked = errors.New("a batch was not acknowledged, and will be read again")

// Deliver hands a batch to the router, and waits for its answer.
func Deliver(ctx context.Context, router chan<- *message.Message, batch Batch) (acked bool) {
	msg := NewMessage(ctx, batch)
	select {
	case router <- msg:
	case <-ctx.Done():
		return false
	}
	// The router answers every message that it took, also when it is closing.
	select {
	case <-msg.Acked():
		return true
	case <-msg.Nacked():
		return false
	}
}

// BatchOf returns the batch in a message from NewMessage.
func BatchOf(msg *message.Message) Batch {
	batch, _ := msg.Context().Value(batchKey{}).(Batch)
	return batch
}

// ErrPermanent marks a failure that a record causes, and that waiting will not mend.
var ErrPermanent = errors.New("permanent fault")
