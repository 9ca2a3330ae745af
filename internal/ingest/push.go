package ingest

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/redrive/redrive/internal/letter"
)

// ErrKeyReused means that an idempotency key came again with another message, which was not stored.
var ErrKeyReused = errors.New("the idempotency key was already used for a different message; send this one with a key of its own")

// Push is a dead letter that a consumer reports itself.
type Push struct {
	Record letter.Record
	// Origin and Failure are read from the record's headers when they are nil.
	Origin         *letter.Origin
	Failure        *letter.Failure
	IdempotencyKey string
	By             string
}

// Push stores a dead letter and returns the letter that holds it.
func (h *Handler) Push(ctx context.Context, push Push) (*letter.Letter, error) {
	a := &letter.Arrival{
		Identity: letter.PushIdentity(push.IdempotencyKey),
		Record:   push.Record,
		Source:   letter.InTopic("", ""),
		FailedAt: letter.At(time.Now()),
		PushedBy: push.By,
	}
	h.understand(a, letter.InTopic(h.DefaultEndpoint, ""))
	if push.Origin != nil {
		a.Origin = *push.Origin
		a.Origin.Endpoint = cmp.Or(a.Origin.Endpoint, h.DefaultEndpoint)
	}
	if push.Failure != nil {
		a.Failure = *push.Failure
	}
	p := &pendingPush{arrival: group(a)}
	if err := h.pushes.Do(ctx, p); err != nil {
		return nil, err
	}
	if !p.known {
		return p.letter, nil
	}
	l, err := h.Store.Get(ctx, p.letter.ID)
	if err == nil && !isRepeat(l, a) {
		return nil, ErrKeyReused
	}
	return l, err
}

type pendingPush struct {
	arrival *letter.Arrival
	admission
}

// admitPushes does the lookups and the write once for all pushes that came together.
func (h *Handler) admitPushes(ctx context.Context, pushes []*pendingPush) error {
	arrivals := make([]*letter.Arrival, len(pushes))
	for i, p := range pushes {
		arrivals[i] = p.arrival
	}
	if err := h.awaitLandings(ctx, arrivals); err != nil {
		return err
	}
	admissions, err := h.admit(ctx, arrivals, atOnce)
	for i, admitted := range admissions {
		pushes[i].admission = admitted
	}
	return err
}

// isRepeat ignores the failure: a consumer that crashed and failed again may word it differently.
func isRepeat(l *letter.Letter, a *letter.Arrival) bool {
	if l.Identity == a.Identity {
		return l.Origin == a.Origin && l.Record.Equal(a.Record)
	}
	number, found := l.ReplayBehind(a)
	return found && l.IsReturn(a, number)
}
