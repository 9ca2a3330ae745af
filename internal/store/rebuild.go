package store

import (
	"context"

	"github.com/redrive/redrive/internal/letter"
)

// Rebuild is Verify, and then corrects what it found. It changes no letter, and is safe beside other work: a correction
// is left out if its letters have changed meanwhile.
func (r *Repository) Rebuild(ctx context.Context) (Verification, error) {
	return r.verify(ctx, func(ctx context.Context, v *verifier) error {
		if len(v.Lost) > 0 {
			if err := v.apply(ctx, &v.dangling); err != nil {
				return err
			}
		}
		if v.Miscounted > 0 {
			if _, err := v.driver.ApplyIf(ctx, v.number, changesTable, changesKey, v.changes, &v.corrections); err != nil {
				return err
			}
		}
		if v.Stale+v.Missing+v.Unidentified == 0 {
			return nil
		}
		if err := v.removeStale(ctx); err != nil {
			return err
		}
		return v.eachLetter(ctx, func(letters []*letter.Letter) error { return v.reindex(ctx, letters) })
	})
}

// guard makes a swap depend on a letter being as it was read.
func (v *verifier) guard(swap *Swap, l *letter.Letter) error {
	head, err := new(encoder).head(&l.Status)
	swap.Rows = append(swap.Rows, Row{Seq: v.seq(l.ID), CreatedAt: int64(l.CreatedAt), Version: l.Version, Head: head})
	return err
}

func (v *verifier) removeStale(ctx context.Context) error {
	return v.driver.EachPosting(ctx, v.number, func(postings []Posting) error {
		_, stale, err := v.judge(ctx, postings)
		if err == nil && len(stale.Remove) > 0 {
			_, err = v.driver.Swap(ctx, v.number, &stale)
		}
		return err
	})
}

// reindex takes each letter out of its indexes and puts it back in one step, so that it is there once.
func (v *verifier) reindex(ctx context.Context, letters []*letter.Letter) (err error) {
	swap := newSwap(len(letters))
	if swap.Effects, err = v.missingIdentities(ctx, letters); err != nil {
		return err
	}
	var members indexMoves
	for _, l := range letters {
		if l.State == "" {
			continue
		}
		if err := v.guard(&swap, l); err != nil {
			return err
		}
		members.add(v.seq(l.ID), l.Indexes(), nil)
	}
	swap.Add = members.postings(new(Effects), +1)
	swap.Remove = swap.Add
	_, err = v.driver.Swap(ctx, v.number, &swap)
	return err
}
