package router

import (
	"context"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
)

// ticker is a Watermill subscriber whose messages mean that it is time for a pass.
type ticker struct {
	every time.Duration
}

func (t ticker) Subscribe(ctx context.Context, _ string) (<-chan *message.Message, error) {
	out := make(chan *message.Message)
	go func() {
		defer close(out)
		for ctx.Err() == nil {
			tick := message.NewMessageWithContext(ctx, "", nil)
			out <- tick
			select {
			case <-tick.Acked():
			case <-tick.Nacked():
			}
			select {
			case <-time.After(t.every):
			case <-ctx.Done():
			}
		}
	}()
	return out, nil
}

// Close has nothing to do: the router ends the subscription's context.
func (ticker) Close() error { return nil }
