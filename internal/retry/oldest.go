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
	// Untried are those of the failed that were certainly not sent, since the destination or the store was down or slow.
	Untried []letter.ID
	// Taken are those that someone else dealt with first. They count as neither sent nor failed.
	Taken []letter.ID
}

// ReplayOldest tries up to limit of a selection's letters, oldest first, each once. Letters that
// someone else takes meanwhile are not counted. It stops early when a whole batch fails.
func (h *Handler) ReplayOldest(ctx context.Context, selection letter.Selection, limit int, request Request) (tally Tally, err error) {
	query := store.Query{Select: selection, OldestFirst: true, Part: store.Whole}
	if limit > 0 {
		entry := request.AuditEntry(h.Action(request.Actor))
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

// ReplayEach goes on with the letters that a target had no time for, for as long as it takes any and is not down.
func (h *Handler) ReplayEach(ctx context.Context, letters []*letter.Letter, request Request, tally *Tally) error {
	for len(letters) > 0 {
		outcomes, err := h.Replay(ctx, letters, request)
		asked := letters
		letters = nil
		goOn := err == nil && ctx.Err() == nil && slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.Err == nil }) &&
			!slices.ContainsFunc(outcomes, func(o Outcome) bool { return errors.Is(o.Err, queue.ErrOutage) })
		for i, outcome := range outcomes {
			// A claim that is given back leaves no event, so a new one is someone else's.
			isStale := request.OnlyAsRead && len(outcome.Letter.Events) != len(asked[i].Events)
			if goOn && !isStale && errors.Is(outcome.Err, queue.ErrUntried) {
				letters = append(letters, outcome.Letter)
			} else {
				tally.count(outcome)
			}
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (t *Tally) count(outcome Outcome) {
	if errors.Is(outcome.Err, queue.ErrUntried) {
		t.Untried = append(t.Untried, outcome.Letter.ID)
	}
	switch err := outcome.Err; {
	case err == nil:
		t.Sent++
	case errors.Is(err, letter.ErrWrongState), errors.Is(err, letter.ErrNotFound):
		t.Taken = append(t.Taken, outcome.Letter.ID)
	default:
		if t.Failed++; t.Failed == 1 {
			t.FirstFailure = err
		}
	}
}
