package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redrive/redrive/internal/fingerprint"
	"github.com/redrive/redrive/internal/format"
	"github.com/redrive/redrive/internal/letter"
)

var (
	// ErrKeyReused means that an idempotency key came again with another message, which was not stored.
	ErrKeyReused = errors.New("the idempotency key was already used for a different message; send this one with a key of its own")
	// ErrMalformed means that a pushed report could not be read, and was not stored.
	ErrMalformed = errors.New("the dead letter is malformed")
)

// Pusher says who pushes a letter.
type Pusher struct {
	By             string
	IdempotencyKey string
}

// Push stores a dead letter and returns the letter that holds it. The record's headers stand in for
// a failure that is nil, and for an origin that has no topic.
func (h *Handler) Push(ctx context.Context, pusher Pusher, record letter.Record, origin *letter.Origin, failure *letter.Failure) (*letter.Letter, error) {
	a := &letter.Arrival{Record: record}
	h.understand(a, letter.InTopic("", ""))
	switch {
	case origin == nil:
	case origin.Topic == "" && a.Origin.Topic != "":
		a.Origin.Endpoint, a.Origin.Service = origin.Endpoint, cmp.Or(origin.Service, a.Origin.Service)
	default:
		a.Origin = *origin
	}
	if failure != nil {
		a.Failure = *failure
	}
	return h.push(ctx, pusher, a)
}

// PushOpaque stores a message that is one string, which may be a Kafka entry.
func (h *Handler) PushOpaque(ctx context.Context, pusher Pusher, message []byte, exception string) (*letter.Letter, error) {
	a := &letter.Arrival{Format: format.Opaque, Failure: fingerprint.Parse(exception)}
	var isEntry bool
	if a.Record, a.Origin, isEntry = format.ReadOpaque(message); isEntry {
		a.Envelope = message
	}
	return h.push(ctx, pusher, a)
}

// PushReport stores what a record of the create-dead-letter topic would.
func (h *Handler) PushReport(ctx context.Context, pusher Pusher, report []byte) (*letter.Letter, error) {
	a := &letter.Arrival{Record: letter.Record{Value: report}}
	if err := readReport(a); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	return h.push(ctx, pusher, a)
}

func (h *Handler) push(ctx context.Context, pusher Pusher, a *letter.Arrival) (*letter.Letter, error) {
	a.Identity, a.Source, a.FailedAt, a.PushedBy = letter.PushIdentity(pusher.IdempotencyKey), letter.Pushed, letter.At(time.Now()), pusher.By
	a.Origin.Endpoint = cmp.Or(a.Origin.Endpoint, h.DefaultEndpoint)
	admitted := &admission{Arrival: group(a), mayRace: mayRace(a)}
	err := h.pushes.Do(ctx, admitted)
	if err == nil && admitted.letter == nil {
		if err = h.awaitLandings(ctx, a); err == nil {
			admitted.mayRace = false
			err = h.pushes.Do(ctx, admitted)
		}
	}
	if err != nil {
		return nil, err
	}
	if !admitted.known {
		return admitted.letter, nil
	}
	l, err := h.Store.Get(ctx, admitted.letter.ID)
	if err == nil && !isRepeat(l, a) {
		return nil, ErrKeyReused
	}
	return l, err
}

// admitPushes does the lookups and the write once for all pushes that came together. While replays
// are under way, it leaves out those that may race with one, which then wait on their own.
func (h *Handler) admitPushes(ctx context.Context, pushes []*admission) error {
	if racing := func(a *admission) bool { return a.mayRace }; slices.ContainsFunc(pushes, racing) {
		counts, err := h.Store.Counts(ctx, letter.ByState, letter.Replaying)
		if err != nil {
			return err
		}
		if counts[letter.Index{State: letter.Replaying, Field: letter.ByState}] > 0 {
			pushes = slices.DeleteFunc(pushes, racing)
		}
	}
	return h.admit(ctx, pushes, atOnce)
}

// isRepeat ignores the failure: a consumer that crashed and failed again may word it differently.
func isRepeat(l *letter.Letter, a *letter.Arrival) bool {
	if l.Identity == a.Identity {
		return l.Origin == a.Origin && l.Record.Equal(a.Record)
	}
	number, found := l.ReplayBehind(a)
	return found && l.IsReturn(a, number)
}
