package retry

import (
	"context"
	"errors"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

const replayBatch = 500

// Tally is the outcome of replaying several letters.
type Tally struct {
	Sent, Failed int
	// FirstFailure is why the first that failed did.
	FirstFailure error
}

// ReplayOldest tries up to limit of a selection's letters, oldest first, each once. Letters that
// someone else takes meanwhile are not counted. It stops early when a whole batch fails.
func (h *Handler) ReplayOldest(ctx context.Context, selection letter.Selection, limit int, request Request) (tally Tally, err error) {
	query := store.Query{Select: selection, OldestFirst: true, Part: store.Whole}
	for tally.Sent+tally.Failed < limit {
		query.Limit = min(limit-tally.Sent-tally.Failed, replayBatch)
		page, err := h.Store.List(ctx, query)
		if err != nil {
			return tally, err
		}
		outcomes, err := h.Replay(ctx, page.Letters, request)
		if err != nil {
			return tally, err
		}
		before := tally
		for _, outcome := range outcomes {
			tally.count(outcome.Err)
		}
		if query.Cursor = page.Next; page.Next == "" || tally.Sent == before.Sent && tally.Failed > before.Failed {
			break
		}
	}
	return tally, nil
}

func (t *Tally) count(err error) {
	switch {
	case err == nil:
		t.Sent++
	case errors.Is(err, letter.ErrWrongState), errors.Is(err, letter.ErrNotFound):
	default:
		if t.Failed++; t.Failed == 1 {
			t.FirstFailure = err
		}
	}
}
