package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/redrive/redrive/internal/letter"
)

// Import is Insert for letters that have been in a store before. One that was purged here gets its content back.
func (r *Repository) Import(ctx context.Context, letters []*letter.Letter) (isNew []bool, err error) {
	packed, err := Pack(letters)
	if err != nil {
		return nil, err
	}
	if isNew, err = r.Insert(ctx, packed); err != nil || !slices.Contains(isNew, false) {
		return isNew, err
	}
	known, err := r.LoadOrRemains(ctx, letter.IDs(letters), StatusOnly)
	if err != nil {
		return nil, err
	}
	var changes []*Change
	var places []int
	for i, l := range letters {
		if stored := known[l.ID]; stored != nil && stored.State == letter.Purged && l.State != letter.Purged {
			revive := func(remains *letter.Letter) error { return remains.Revive(l, letter.At(time.Now())) }
			changes, places = append(changes, &Change{Letter: stored, Apply: revive}), append(places, i)
		}
	}
	if len(changes) == 0 {
		return isNew, nil
	}
	// A change may use the reserve, which is not for this.
	if full, err := r.Full(ctx); full || err != nil {
		return nil, cmp.Or(err, ErrFull)
	}
	err = r.Update(ctx, changes)
	for i, change := range changes {
		isNew[places[i]] = change.Err == nil
	}
	return isNew, err
}

// IdentitiesOf returns an identity for each of the letters that is there, purged or not.
func (r *Repository) IdentitiesOf(ctx context.Context, ids []letter.ID) (map[letter.ID]*letter.Identity, error) {
	// Their contents may be large.
	const atOnce = 32
	identities := map[letter.ID]*letter.Identity{}
	for some := range slices.Chunk(ids, atOnce) {
		found, err := r.LoadOrRemains(ctx, some, Whole)
		if err != nil {
			return nil, err
		}
		for id, l := range found {
			identities[id] = &l.Identities()[0]
		}
	}
	return identities, nil
}
