package recovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/search"
	"github.com/redrive/redrive/internal/store"
	"github.com/redrive/redrive/internal/sweep"
)

const (
	batchLength   = 256
	maxRest       = 10 * time.Second
	recordTimeout = 5 * time.Second
	// The clock that stores a letter may be behind the one that began the rule.
	clockMargin = time.Minute
)

// Handler is the part of the retry function that follows rules.
type Handler struct {
	Store  *store.Repository
	Retry  *retry.Handler
	Search *search.Searcher
	Rules  []*Rule
	Log    *slog.Logger

	hasTidied atomic.Bool
}

func now() letter.Instant { return letter.At(time.Now()) }

func (r *Rule) sweepName() string { return "rule " + r.Name }

// Pass replays what each rule has due, side by side. Passes may overlap.
func (h *Handler) Pass(ctx context.Context) error {
	errs := make([]error, len(h.Rules))
	var sweeping sync.WaitGroup
	for i, r := range h.Rules {
		sweeping.Go(func() {
			s, err := h.activate(ctx, r)
			if err == nil && r.Enabled {
				err = sweep.Run(ctx, h.Store, r.sweepName(), min(r.Delay/4, maxRest), func(ctx context.Context, cursor string, deadline time.Time) (string, error) {
					return h.step(ctx, r, s, cursor, deadline)
				})
			}
			if err != nil {
				errs[i] = fmt.Errorf("rule %s: %w", r.Name, err)
			}
		})
	}
	sweeping.Wait()
	return errors.Join(errs...)
}

func (h *Handler) step(ctx context.Context, r *Rule, s state, cursor string, deadline time.Time) (next string, err error) {
	query := store.Query{Cursor: cursor, OldestFirst: true, Part: store.Whole, Limit: batchLength}
	if cursor == "" && !r.IncludeOlder {
		// It is found anew each time, because a shard that is restored gives its numbers out again.
		if query.Cursor, err = h.Store.CursorFrom(ctx, s.Since.Add(-clockMargin)); err != nil {
			return "", err
		}
	}
	query.Filter = func(l *letter.Letter) bool { return r.judge(l, l.Tries(), s.Since, now()) == Due }
	var outlook retry.Outlook
	// With the budget spent the sweep ends, so that the oldest letters are the first to go when there is more.
	for s.spent(now()) < r.PerHour {
		page, err := h.Search.Page(ctx, r.Select, query, deadline)
		if err != nil {
			return "", err
		}
		verdicts, err := h.judgeAll(ctx, r, s.Since, page.Letters, &outlook)
		if err != nil {
			return "", err
		}
		due := slices.DeleteFunc(page.Letters, func(l *letter.Letter) bool { return verdicts[l.ID] != Due })
		if len(due) > 0 {
			if s, err = h.replay(ctx, r, due); err != nil {
				return "", err
			}
		}
		if query.Cursor = page.Next; page.Next == "" || time.Now().After(deadline) {
			return page.Next, nil
		}
	}
	return "", nil
}

// judgeAll takes whole letters. One that could not be sent is blocked, and so spends no budget.
func (h *Handler) judgeAll(ctx context.Context, r *Rule, since letter.Instant, letters []*letter.Letter, outlook *retry.Outlook) (map[letter.ID]Verdict, error) {
	keys := loopKeys(letters)
	loops, err := h.loops(ctx, keys)
	if err != nil {
		return nil, err
	}
	verdicts := make(map[letter.ID]Verdict, len(letters))
	for i, l := range letters {
		if verdicts[l.ID] = r.judge(l, loops[keys[i]].triesOf(l), since, now()); verdicts[l.ID] != Due {
			continue
		}
		to, err := h.Retry.Foresee(ctx, outlook, l, retry.Request{To: r.To})
		if err != nil || to.Doubt != "" || !r.allows(to.Endpoint, to.Topic) {
			verdicts[l.ID] = Blocked
		}
	}
	return verdicts, nil
}

var errDestinationDown = errors.New("the destination is down or slow; the histories of its letters say more")

func (h *Handler) replay(ctx context.Context, r *Rule, due []*letter.Letter) (state, error) {
	request := retry.Request{Actor: retry.Actor{By: "rule " + r.Name}, To: r.To, OnlyAsRead: true}
	action := h.Retry.Action(request.Actor)
	s, paid, err := h.pay(ctx, r, due, action.At)
	if err != nil || len(paid.letters) == 0 {
		return s, err
	}
	slices.SortStableFunc(paid.letters, func(a, b *letter.Letter) int { return cmp.Compare(a.Origin.Offset, b.Origin.Offset) })
	var tally retry.Tally
	if err = h.Retry.ReplayEach(ctx, paid.letters, request, &tally); err == nil && len(tally.Untried) > 0 {
		err = errDestinationDown
	}
	unsent := slices.Concat(tally.Untried, tally.Taken)
	h.Log.Info("a rule replayed letters", "rule", r.Name, "sent", tally.Sent, "failed", len(paid.letters)-len(unsent)-tally.Sent)

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	s, recordErr := store.Edit(ctx, h.Store, rulesTable, r.Name, func(s *state, w *store.Writes) error {
		if entry := request.AuditEntry(action); tally.Sent > 0 {
			entry.Count = int64(tally.Sent)
			w.Audit(entry)
		}
		return h.refund(ctx, s, w, paid, unsent)
	})
	return s, errors.Join(err, recordErr)
}
