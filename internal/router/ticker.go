package router

import (
	"context"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
)

// Schedule says when a pass runs.
type Schedule struct {
	// Every is the time from the end of one pass to the next.
	Every time.Duration
	// Overlap counts from the start instead, so that a slow pass delays no other.
	Overlap bool
	// Wake, if set, brings the next pass forward.
	Wake <-chan struct{}
}

// NewTicker returns a Watermill subscriber whose messages mean that it is time for a pass: one at the
// start, and more as the schedule says.
func NewTicker(schedule Schedule) message.Subscriber { return ticker(schedule) }

type ticker Schedule

func (t ticker) Subscribe(ctx context.Context, _ string) (<-chan *message.Message, error) {
	out := make(chan *message.Message)
	go func() {
		defer close(out)
		for ctx.Err() == nil {
			tick := message.NewMessageWithContext(ctx, "", nil)
			if out <- tick; !t.Overlap {
				select {
				case <-tick.Acked():
				case <-tick.Nacked():
				}
			}
			select {
			case <-time.After(t.Every):
			case <-t.Wake:
			case <-ctx.Done():
			}
		}
	}()
	return out, nil
}

// Close has nothing to do: the router ends the subscription's context.
func (ticker) Close() error { return nil }
