// Package alert tells people when letters pile up or are at risk. All of its state is in the store,
// so any number of processes send each notice once, and a restart forgets nothing.
package alert

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/redrive/redrive/internal/list"
	"github.com/redrive/redrive/internal/store"
)

const stateNote = "alerts"

// Notice says that an alert fires, or has cleared. It holds names and counts, never a payload.
type Notice struct {
	// ID is the same when a notice is sent again.
	ID string `json:"id"`
	// Alert is the same for every notice about one problem, and differs between stores.
	Alert string `json:"alert"`
	Subject
	Status Status `json:"status"`
	// Escalated means that nobody acknowledged the alert in time.
	Escalated bool      `json:"escalated,omitempty"`
	Count     int64     `json:"count"`
	Summary   string    `json:"summary"`
	Link      string    `json:"link"`
	Since     time.Time `json:"since"`
	At        time.Time `json:"at"`
}

// Status is whether an alert fires.
type Status string

// The statuses.
const (
	Firing   Status = "firing"
	Resolved Status = "resolved"
)

// Channel delivers notices.
type Channel interface {
	// Send returns nil once all of the notices are delivered. After an error it gets them again.
	Send(ctx context.Context, notices []Notice) error
}

// Serial is a channel that makes a request for each notice. It gets them singly, so that one which
// fails does not make it repeat the others.
type Serial interface {
	OneAtATime()
}

// Forgetful is a channel that ends an alert unless it hears of it again. It hears at every evaluation.
type Forgetful interface {
	Channel
	Forgets()
}

// Handler is the alert function.
type Handler struct {
	Store    *store.Repository
	List     *list.Handler
	Rules    Rules
	Channels map[string]Channel
	// BaseURL starts every link.
	BaseURL string
	Log     *slog.Logger

	evaluating sync.Mutex
}

// Pass evaluates the rules if that is due, and sends each channel what it is owed, side by side.
// Passes may overlap.
func (h *Handler) Pass(ctx context.Context) error {
	current, err := store.Document[state](ctx, h.Store, store.Notes, stateNote)
	// An evaluation can outlast the time between passes.
	if err == nil && current.isDue(h.Rules.Every, time.Now()) && h.evaluating.TryLock() {
		current, err = h.evaluate(ctx, &current)
	}
	if err != nil {
		return err
	}
	names := slices.DeleteFunc(slices.Collect(maps.Keys(h.Channels)), func(name string) bool { return !current.Outboxes[name].isReady(time.Now()) })
	errs := make([]error, len(names))
	var sending sync.WaitGroup
	for i, name := range names {
		sending.Go(func() { errs[i] = h.deliver(ctx, name) })
	}
	sending.Wait()
	return errors.Join(errs...)
}

// evaluate judges a copy of the state, and saves the result unless another process has evaluated meanwhile.
func (h *Handler) evaluate(ctx context.Context, judged *state) (state, error) {
	defer h.evaluating.Unlock()
	now := time.Now().UTC()
	storeID, _, err := h.Store.Identify(ctx)
	if err != nil {
		return state{}, err
	}
	stats, statsErr := h.List.Stats(ctx)
	groups, memories, groupsErr := h.judgeGroups(ctx, judged, now)
	custom, customErr := h.judgeCustom(ctx, judged, now)
	if err := cmp.Or(statsErr, groupsErr, customErr); err != nil {
		return state{}, err
	}
	findings := slices.Concat(h.judgeStats(&stats, judged, now), groups, custom)
	return store.Edit(ctx, h.Store, store.Notes, stateNote, func(s *state, w *store.Writes) error {
		if !s.EvaluatedAt.Equal(judged.EvaluatedAt) {
			return store.ErrUnchanged
		}
		s.EvaluatedAt, s.Totals, s.Scans = now, judged.Totals, judged.Scans
		s.update(findings, h, storeID, now)
		for group, m := range memories {
			w.Put(memoriesTable, group, m)
		}
		return nil
	})
}
