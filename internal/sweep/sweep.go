// Package sweep takes a long scan of the store in steps, which any process may take next.
package sweep

import (
	"context"
	"errors"
	"time"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

const (
	sweepsTable store.Table = "sweeps"

	// stepTime is how long a step goes on starting work.
	stepTime = 10 * time.Second
	// The hold only saves work: two steps at once must do no harm.
	holdFor      = time.Minute
	retryAfter   = 5 * time.Second
	writeTimeout = 5 * time.Second
	// A sweep that has ended rests for at least this many times as long as it took.
	restFactor = 4
)

// State is how a sweep stands.
type State struct {
	Cursor    string         `json:"cursor,omitempty"`
	NotBefore letter.Instant `json:"notBefore"`
	// Spent is the time that its steps have taken so far.
	Spent time.Duration `json:"spent,omitempty"`
	// Problem is why the last step failed.
	Problem string `json:"problem,omitempty"`
}

// Step goes on from a cursor, which is empty at the start, and returns the next, which is empty at the end.
type Step func(ctx context.Context, cursor string, deadline time.Time) (next string, err error)

// Run takes a step, if one is due and no other process is taking it. The sweep starts again after a rest.
func Run(ctx context.Context, r *store.Repository, name string, rest time.Duration, step Step) error {
	start, isOurs := time.Now(), false
	state, err := store.Edit(ctx, r, sweepsTable, name, func(s *State, _ *store.Writes) error {
		// A time that is too far off came from a wrong clock, or from a longer rest that was configured before.
		wait := s.NotBefore.Time().Sub(start)
		if isOurs = wait <= 0 || wait > max(holdFor, rest, restFactor*s.Spent); !isOurs {
			return store.ErrUnchanged
		}
		s.NotBefore = letter.At(start.Add(holdFor))
		return nil
	})
	if err != nil || !isOurs {
		return err
	}
	if state.Cursor == "" {
		state.Spent = 0
	}
	next, err := step(ctx, state.Cursor, start.Add(stepTime))
	now := time.Now()
	switch state.Spent, state.Problem = state.Spent+now.Sub(start), ""; {
	case err != nil && ctx.Err() != nil:
		state.NotBefore, err = letter.At(now), nil
	case err != nil:
		state.NotBefore, state.Problem = letter.At(now.Add(min(max(rest, time.Second), retryAfter))), err.Error()
	case next == "":
		state.Cursor, state.NotBefore = "", letter.At(now.Add(max(rest, restFactor*state.Spent)))
	default:
		state.Cursor, state.NotBefore = next, letter.At(now)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	return errors.Join(err, r.Write(ctx, func(w *store.Writes) { w.Put(sweepsTable, name, state) }))
}

// Problem returns why a sweep's last step failed, if it did.
func Problem(ctx context.Context, r *store.Repository, name string) (string, error) {
	state, err := store.Document[State](ctx, r, sweepsTable, name)
	return state.Problem, err
}
