// Package webhook posts to HTTP callbacks: a replayed letter as JSON, or a relay's record as it is.
package webhook

import (
	"context"
	"time"

	"github.com/redrive/redrive/internal/post"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/wire"
)

// replay is the body of a callback. A record's headers are in it, not on the request, so that they
// stay exact, are signed, and cannot change what the request means.
type replay struct {
	ID       int64         `json:"id"`
	ReplayID string        `json:"replayId"`
	Origin   *wire.Origin  `json:"origin"`
	Key      *wire.Bytes   `json:"key"`
	Value    *wire.Bytes   `json:"value"`
	Headers  []wire.Header `json:"headers"`
	Envelope *wire.Bytes   `json:"envelope,omitempty"`
}

// New returns a target for which a 2xx is success.
func New(receiver *post.Receiver, timeout time.Duration) queue.Target {
	return queue.OneByOne{Timeout: timeout, Deliver: func(ctx context.Context, out queue.Outgoing) error {
		l := out.Letter
		body := replay{
			ID: int64(l.ID), ReplayID: l.ReplayID().String(), Origin: wire.OriginOf(l.Origin),
			Key: wire.BytesOf(out.Record.Key), Value: wire.BytesOf(out.Record.Value), Headers: wire.HeadersOf(out.Record.Headers),
			Envelope: wire.BytesOf(l.Envelope),
		}
		err := receiver.Post(ctx, body.ReplayID, body)
		if post.TakesNothing(err) {
			return queue.Outage(err)
		}
		return err
	}}
}
