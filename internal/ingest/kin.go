package ingest

import (
	"context"
	"maps"
	"slices"

	"github.com/redrive/redrive/internal/fingerprint"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

// kin is the stored letters that some arrivals may have come from.
type kin struct {
	byIdentity map[letter.Identity]letter.ID
	letters    map[letter.ID]*letter.Letter
}

// findKin costs nothing for the usual batch, in which no record names a replay.
func (h *Handler) findKin(ctx context.Context, arrivals []*admission) (k kin, err error) {
	var identities []letter.Identity
	var ids []letter.ID
	for _, a := range arrivals {
		// An arrival that was read before is in its own shard or in that of the letter that it joined.
		if replay, tagged := a.Record.ReplayID(); tagged {
			identities, ids = append(identities, a.Identity), append(ids, replay.Letter)
		} else if mayReturnUntagged(a.Arrival) {
			identities = append(identities, a.Identity, letter.LandingIdentity(a.Origin.Place))
		}
		if a.UUID != "" {
			identities = append(identities, a.Identity, letter.UUIDIdentity(a.UUID))
		}
	}
	if len(identities) == 0 {
		return kin{}, nil
	}
	if k.byIdentity, err = h.Store.Find(ctx, identities); err != nil {
		return kin{}, err
	}
	k.letters, err = h.Store.LoadOrRemains(ctx, slices.AppendSeq(ids, maps.Values(k.byIdentity)), store.Whole)
	return k, err
}

// Consumers that push often leave the headers out, but say where they read the record.
func mayReturnUntagged(a *letter.Arrival) bool {
	return a.Source == letter.Pushed && a.Origin.IsExact()
}

// regroup puts an arrival that failed as the letter behind it did in that letter's group, and returns the others.
// One message that fails again is not an error that repeats.
func (k kin) regroup(admissions []*admission) []*letter.Arrival {
	others := make([]*letter.Arrival, 0, len(admissions))
	for _, a := range admissions {
		if parent, _ := k.replayBehind(a.Arrival); parent != nil && parent.Content != nil && fingerprint.Group(parent.Failure()) == a.Group {
			a.Group = parent.Group
		} else {
			others = append(others, a.Arrival)
		}
	}
	return others
}

// decide returns a stored letter and the change that joins the arrival to it, or else a new letter.
func (k kin) decide(a *letter.Arrival, now letter.Instant) (l *letter.Letter, join func(*letter.Letter) error) {
	parent, number := k.replayBehind(a)
	if parent != nil && parent.IsReturn(a, number) {
		return parent, func(l *letter.Letter) error { return l.Return(a, number, now) }
	}
	l = letter.New(a)
	if parent != nil {
		l.Link = parent.LinkFor(number)
	}
	if a.UUID == "" {
		return l, nil
	}
	switch id, taken := k.byIdentity[letter.UUIDIdentity(a.UUID)]; {
	case !taken:
		l.UUID = a.UUID
	case k.letters[id] != nil && (k.letters[id].HasJoined(a) || k.letters[id].IsReportedAgain(a)):
		return k.letters[id], func(l *letter.Letter) error { return l.Reopen(a, now) }
	}
	return l, nil
}

// replayBehind returns the letter whose replay led to the arrival, or nil.
func (k kin) replayBehind(a *letter.Arrival) (parent *letter.Letter, number int) {
	if len(k.letters) == 0 {
		return nil, 0
	}
	if replay, tagged := a.Record.ReplayID(); tagged {
		parent = k.letters[replay.Letter]
	} else if mayReturnUntagged(a) {
		parent = k.letters[k.byIdentity[letter.LandingIdentity(a.Origin.Place)]]
	}
	if parent == nil {
		return nil, 0
	}
	number, found := parent.ReplayBehind(a)
	if !found {
		return nil, 0
	}
	return parent, number
}
