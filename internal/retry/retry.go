// Package retry replays, repairs, drops, restores and purges letters.
package retry

import (
	"context"
	"log/slog"
	"time"

	"github.com/redrive/redrive/internal/format"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

const (
	reclaimPage     = 1000
	maxReclaimPages = 100
)

// Handler is the retry function.
type Handler struct {
	Store    *store.Repository
	Resolver *Resolver
	Formats  *format.Set
	Now      func() time.Time
	Log      *slog.Logger
}

// Actor says who asks for a change, and why.
type Actor struct {
	By     string
	Reason string
	Job    letter.Job
}

func (h *Handler) now() letter.Instant { return letter.At(h.Now()) }

// Action is what an actor does now.
func (h *Handler) Action(actor Actor) letter.Action {
	return letter.Action{At: h.now(), By: actor.By, Reason: actor.Reason, Job: actor.Job}
}

// Reclaim is one pass that opens the letters whose sender died or stalled. It returns how many.
func (h *Handler) Reclaim(ctx context.Context) (reclaimed int, err error) {
	query := store.Query{Select: letter.Selection{State: letter.Replaying}, Limit: reclaimPage, OldestFirst: true}
	for range maxReclaimPages {
		page, err := h.Store.List(ctx, query)
		if err != nil {
			return reclaimed, err
		}
		changes := make([]*store.Change, len(page.Letters))
		for i, l := range page.Letters {
			changes[i] = &store.Change{Letter: l, Apply: func(l *letter.Letter) error { return l.Reclaim(h.now()) }}
		}
		if err := h.Store.Update(ctx, changes); err != nil {
			return reclaimed, err
		}
		for _, change := range changes {
			if change.Err == nil {
				reclaimed++
			}
		}
		if query.Cursor = page.Next; page.Next == "" {
			break
		}
	}
	if reclaimed > 0 {
		h.Log.Warn("opened letters whose replay was never confirmed", "count", reclaimed)
	}
	return reclaimed, nil
}
