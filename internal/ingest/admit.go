package ingest

import (
	"context"
	"errors"
	"time"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

// admission is an arrival, and what became of it.
type admission struct {
	*letter.Arrival
	// letter holds the arrival. When that was known before, only its id may be set.
	letter  *letter.Letter
	known   bool
	mayRace bool
}

func atOnce(context.Context) error { return nil }

// admit joins each arrival to the letter that it returns to, or stores it as a new one.
func (h *Handler) admit(ctx context.Context, admissions []*admission, awaitTurn func(context.Context) error) (err error) {
	for err == nil && len(admissions) > 0 {
		admissions, err = h.tryAdmit(ctx, admissions, awaitTurn)
	}
	return err
}

// tryAdmit returns those that lost a race, and have to be decided again.
func (h *Handler) tryAdmit(ctx context.Context, admissions []*admission, awaitTurn func(context.Context) error) (again []*admission, err error) {
	kin, err := h.findKin(ctx, admissions)
	if err != nil {
		return nil, err
	}
	if err := h.groups.limit(ctx, kin.regroup(admissions)); err != nil {
		return nil, err
	}
	now := letter.At(time.Now())
	var fresh, joining []*admission
	var letters []*letter.Letter
	var joins []*store.Change
	readBefore := map[letter.Identity]letter.ID{}
	for _, a := range admissions {
		if id, known := kin.byIdentity[a.Identity]; known {
			a.letter, a.known, readBefore[a.Identity] = &letter.Letter{ID: id}, true, id
		} else if l, join := kin.decide(a.Arrival, now); join != nil {
			joining, joins = append(joining, a), append(joins, &store.Change{Letter: l, Apply: join})
		} else {
			fresh, letters = append(fresh, a), append(letters, l)
		}
	}

	isNew, err := h.insert(ctx, letters, awaitTurn)
	if err != nil {
		return nil, err
	}
	for i, a := range fresh {
		if a.letter, a.known = letters[i], !isNew[i]; a.known && a.letter.UUID != "" {
			again = append(again, a)
		}
	}
	if err := h.Store.Update(ctx, joins); err != nil {
		return nil, err
	}
	for i, a := range joining {
		if a.letter, a.known = joins[i].Letter, errors.Is(joins[i].Err, letter.ErrAlreadyJoined); joins[i].Err != nil && !a.known {
			again = append(again, a)
		} else if a.known {
			readBefore[a.Identity] = a.letter.ID
		}
	}
	return again, h.Store.Confirm(ctx, readBefore)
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
