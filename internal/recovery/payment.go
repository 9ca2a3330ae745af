package recovery

import (
	"context"
	"slices"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

// payment is the budget and the attempts that a rule has spent on some letters.
type payment struct {
	at      letter.Instant
	letters []*letter.Letter
	// before and after have their loops.
	before, after map[string]loop
}

// pay comes before the send, so that a crash or a second process can only leave budget and attempts unused.
// The loops are read within the edit, which starts again if another process has paid meanwhile.
func (h *Handler) pay(ctx context.Context, r *Rule, due []*letter.Letter, at letter.Instant) (s state, p payment, err error) {
	keys := loopKeys(due)
	s, err = store.Edit(ctx, h.Store, rulesTable, r.Name, func(s *state, w *store.Writes) error {
		loops, err := h.loops(ctx, keys)
		if err != nil {
			return err
		}
		p = payment{at: at, before: loops, after: map[string]loop{}}
		left := r.PerHour - s.spent(at)
		for i, l := range due {
			if o := loops[keys[i]]; int64(len(p.letters)) < left && o.triesOf(l) < r.Attempts {
				p.letters, p.after[keys[i]] = append(p.letters, l), o.after(l, at)
			}
		}
		if len(p.letters) == 0 {
			return store.ErrUnchanged
		}
		s.spend(len(p.letters), at)
		for key, o := range p.after {
			w.Put(loopsTable.On(at), key, o)
		}
		return nil
	})
	return s, p, err
}

// refund leaves a loop that a sent letter shares, or that has gone on since.
func (h *Handler) refund(ctx context.Context, s *state, w *store.Writes, p payment, unsent []letter.ID) error {
	if len(unsent) == 0 {
		return nil
	}
	s.spend(-len(unsent), p.at)
	keys := loopKeys(p.letters)
	loops, err := h.loops(ctx, keys)
	for i, l := range p.letters {
		if !slices.Contains(unsent, l.ID) {
			delete(loops, keys[i])
		}
	}
	for key, o := range loops {
		if o == p.after[key] {
			w.Put(loopsTable.On(p.at), key, p.before[key])
		}
	}
	return err
}
