package storetest

import (
	"context"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

// UpdateOne edits one letter in place, and returns the reason if apply refused.
func UpdateOne(ctx context.Context, r *store.Repository, l *letter.Letter, apply func(*letter.Letter) error) error {
	change := &store.Change{Letter: l, Apply: apply}
	if err := r.Update(ctx, []*store.Change{change}); err != nil {
		return err
	}
	*l = *change.Letter
	return change.Err
}
