package recovery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/search"
	"github.com/redrive/redrive/internal/store"
	"github.com/redrive/redrive/internal/sweep"
)

const maxExamples = 5

// ErrNoRule means that the config has no rule of the name.
var ErrNoRule = errors.New("no such rule")

// Status is how a rule stands.
type Status struct {
	*Rule
	// Since is zero for a rule that has not begun.
	Since letter.Instant
	// Spent counts its replays in the last hour.
	Spent   int64
	Problem string
}

// Status reads what the store has of a rule.
func (h *Handler) Status(ctx context.Context, r *Rule) (Status, error) {
	s, err := store.Document[state](ctx, h.Store, rulesTable, r.Name)
	if err != nil {
		return Status{}, err
	}
	status := Status{Rule: r, Spent: s.spent(now())}
	if r.Enabled && s.Selection == selectionOf(r) {
		status.Since = s.Since
		status.Problem, err = sweep.Problem(ctx, h.Store, r.sweepName())
	}
	return status, err
}

// Preview is what a rule would do now with the open letters that it selects.
type Preview struct {
	Status
	Counts   map[Verdict]int64
	Examples map[Verdict][]letter.ID
	search.Progress
	// Next is empty unless the time ran out first.
	Next string
}

// Preview changes nothing. It judges a rule that has not begun as if it began now.
func (h *Handler) Preview(ctx context.Context, name, cursor string, deadline time.Time) (p Preview, err error) {
	i := slices.IndexFunc(h.Rules, func(r *Rule) bool { return r.Name == name })
	if i < 0 {
		return p, fmt.Errorf("%w: %s", ErrNoRule, name)
	}
	if p.Status, err = h.Status(ctx, h.Rules[i]); err != nil {
		return p, err
	}
	since := p.Since
	if since == 0 {
		since = now()
	}
	p.Counts, p.Examples = map[Verdict]int64{}, map[Verdict][]letter.ID{}
	var outlook retry.Outlook
	p.Next, p.Progress, err = h.Search.Walk(ctx, p.Select, store.Query{Cursor: cursor, Part: store.Whole}, deadline, func(letters []*letter.Letter) error {
		verdicts, err := h.judgeAll(ctx, p.Rule, since, letters, &outlook)
		for _, l := range letters {
			v := verdicts[l.ID]
			if p.Counts[v]++; len(p.Examples[v]) < maxExamples {
				p.Examples[v] = append(p.Examples[v], l.ID)
			}
		}
		return err
	})
	return p, err
}
