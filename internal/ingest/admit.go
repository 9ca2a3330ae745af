package ingest

import (
	"context"
	"errors"
	"time"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

// admission is what became of an arrival.
type admission struct {
	// letter holds the arrival. When that was known before, only its id is set.
	letter *letter.Letter
	known  bool
}

func atOnce(context.Context) error { return nil }

// admit joins each arrival to the letter that it returns to, or stores it as a new one.
func (h *Handler) admit(ctx context.Context, arrivals []*letter.Arrival, awaitTurn func(context.Context) error) ([]admission, error) {
	kin, err := h.findKin(ctx, arrivals)
	if err != nil {
		return nil, err
	}
	now := letter.At(time.Now())
	admissions := make([]admission, len(arrivals))
	var fresh []*letter.Letter
	var joins []*store.Change
	var freshAt, joinAt []int
	for i, a := range arrivals {
		if id, known := kin.byIdentity[a.Identity]; known {
			admissions[i] = admission{&letter.Letter{ID: id}, true}
			continue
		}
		parent, number := kin.replayBehind(a)
		if parent != nil && parent.IsReturn(a, number) {
			joins = append(joins, &store.Change{Letter: parent, Apply: func(l *letter.Letter) error { return l.Return(a, number, now) }})
			joinAt = append(joinAt, i)
			continue
		}
		l := letter.New(a)
		if parent != nil {
			l.Link = parent.LinkFor(number)
		}
		fresh, freshAt = append(fresh, l), append(freshAt, i)
	}

	isNew, err := h.insert(ctx, fresh, awaitTurn)
	if err != nil {
		return nil, err
	}
	for i, l := range fresh {
		admissions[freshAt[i]] = admission{l, !isNew[i]}
	}
	if err := h.Store.Update(ctx, joins); err != nil {
		return nil, err
	}
	for i, join := range joins {
		// If the letter vanished just now, the next attempt stores the record by itself.
		if join.Err != nil && !errors.Is(join.Err, letter.ErrAlreadyJoined) {
			return nil, errors.Join(store.ErrUnavailable, join.Err)
		}
		admissions[joinAt[i]] = admission{join.Letter, join.Err != nil}
	}
	return admissions, nil
}

func (h *Handler) insert(ctx context.Context, letters []*letter.Letter, awaitTurn func(context.Context) error) (isNew []bool, err error) {
	packed, err := store.Pack(letters)
	if err != nil {
		return nil, err
	}
	if err := awaitTurn(ctx); err != nil {
		return nil, err
	}
	return h.Store.Insert(ctx, packed)
}
