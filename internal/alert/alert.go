// Package alert tells people when letters pile up or are at risk. All of its state is in the store,
// so any number of processes send each notice once, and a restart forgets nothing.
package alert

import (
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
	Alert  string `json:"alert"`
	Rule   string `json:"rule"`
	Status Status `json:"status"`
	// Endpoint and Topic say what the alert is about, where it is about one.
	Endpoint string    `json:"endpoint,omitempty"`
	Topic    string    `json:"topic,omitempty"`
	Count    int64     `json:"count"`
	Summary  string    `json:"summary"`
	Link     string    `json:"link"`
	Since    time.Time `json:"since"`
	At       time.Time `json:"at"`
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

// Rules say when to alert.
type Rules struct {
	// Every is the time between evaluations.
	Every time.Duration
	// Threshold is the most open letters that a source may have.
	Threshold int64
	// Cooldown is the time between notices of an alert that goes on firing.
	Cooldown time.Duration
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
}

// Pass evaluates the rules if that is due, and sends each channel what it is owed, side by side.
// Passes may overlap.
func (h *Handler) Pass(ctx context.Context) error {
	var current state
	if err := h.Store.LoadNote(ctx, stateNote, &current); err != nil {
		return err
	}
	if current.isDue(h.Rules.Every, time.Now()) {
		var err error
		if current, err = h.evaluate(ctx); err != nil {
			return err
		}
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

func (h *Handler) evaluate(ctx context.Context) (state, error) {
	storeID, _, err := h.Store.Identify(ctx)
	if err != nil {
		return state{}, err
	}
	stats, err := h.List.Stats(ctx)
	if err != nil {
		return state{}, err
	}
	return store.EditNote(ctx, h.Store, stateNote, func(s *state) bool {
		now := time.Now().UTC()
		if !s.isDue(h.Rules.Every, now) {
			return false
		}
		s.EvaluatedAt = now
		s.update(h.findings(stats, s, now), h, storeID, now)
		return true
	})
}
