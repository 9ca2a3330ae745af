package retry

import (
	"context"
	"errors"
	"slices"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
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
	if limit > 0 {
		entry := request.auditEntry(h.Action(request.Actor))
		entry.Count, entry.Detail = int64(limit), "the oldest of "+selection.Source+"; "+entry.Detail
		err = h.Store.Write(ctx, func(w *store.Writes) { w.Audit(entry) })
	}
	for err == nil && tally.Sent+tally.Failed < limit {
		query.Limit = min(limit-tally.Sent-tally.Failed, replayBatch)
		var page store.Page
		if page, err = h.Store.List(ctx, query); err != nil {
			break
		}
		before := tally
		err = h.ReplayEach(ctx, page.Letters, request, &tally)
		if query.Cursor = page.Next; page.Next == "" || tally.Sent == before.Sent && tally.Failed > before.Failed {
			break
		}
	}
	return tally, err
}

// ReplayEach goes on with the letters that a target had no time for, for as long as it takes any.
func (h *Handler) ReplayEach(ctx context.Context, letters []*letter.Letter, request Request, tally *Tally) error {
	for len(letters) > 0 && ctx.Err() == nil {
		outcomes, err := h.Replay(ctx, letters, request)
		if err != nil {
			return err
		}
		letters = nil
		goOn := slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.Err == nil })
		for _, outcome := range outcomes {
			if goOn && errors.Is(outcome.Err, queue.ErrUntried) {
				letters = append(letters, outcome.Letter)
			} else {
				tally.count(outcome.Err)
			}
		}
	}
	return ctx.Err()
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
