package retry

import (
	"context"
	"fmt"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

// Move is a change of a letter's state that sends nothing.
type Move struct {
	Name  string
	Apply func(*letter.Letter, letter.Action) error
	// Part is how much of a letter Apply needs.
	Part store.Part
}

// The moves.
var (
	Drop    = Move{"drop", (*letter.Letter).Drop, store.StatusOnly}
	Restore = Move{"restore", (*letter.Letter).Restore, store.StatusOnly}
	Purge   = Move{"purge", func(l *letter.Letter, action letter.Action) error { return l.Purge(action.At) }, store.Whole}
)

// MoveOne drops or restores a letter by id.
func (h *Handler) MoveOne(ctx context.Context, move Move, id letter.ID, actor Actor) (*letter.Letter, error) {
	l, err := h.Store.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	action := h.Action(actor)
	change := &store.Change{Letter: l, Apply: func(l *letter.Letter) error { return move.Apply(l, action) }, Audit: store.NewAuditEntry(move.Name, action)}
	change.Audit.Letter = id
	if err := h.Store.Update(ctx, []*store.Change{change}); err != nil {
		return nil, err
	}
	if change.Err != nil {
		return nil, change.Err
	}
	h.Log.Info("changed a letter", "action", move.Name, "id", id, "by", actor.By)
	return change.Letter, nil
}

// MoveAll returns an outcome for each letter. The caller keeps the audit log. After an error, some may have moved.
func (h *Handler) MoveAll(ctx context.Context, move Move, letters []*letter.Letter, actor Actor) ([]Outcome, error) {
	action := h.Action(actor)
	changes := make([]*store.Change, len(letters))
	for i, l := range letters {
		changes[i] = &store.Change{Letter: l, Apply: func(l *letter.Letter) error { return move.Apply(l, action) }}
	}
	if err := h.Store.Update(ctx, changes); err != nil {
		return nil, fmt.Errorf("%s letters: %w", move.Name, err)
	}
	outcomes := make([]Outcome, len(changes))
	for i, change := range changes {
		outcomes[i] = Outcome{change.Letter, change.Err}
	}
	return outcomes, nil
}
