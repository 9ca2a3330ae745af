package ingest

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

// kin is the stored letters that some arrivals may have come from.
type kin struct {
	byIdentity map[letter.Identity]letter.ID
	letters    map[letter.ID]*letter.Letter
}

// findKin costs nothing for the usual batch, in which no record names a replay.
func (h *Handler) findKin(ctx context.Context, arrivals []*letter.Arrival) (k kin, err error) {
	var identities []letter.Identity
	var ids []letter.ID
	for _, a := range arrivals {
		// An arrival that was read before is in its own shard or in that of the letter that it joined.
		if replay, tagged := a.Record.ReplayID(); tagged {
			identities, ids = append(identities, a.Identity), append(ids, replay.Letter)
		} else if mayReturnUntagged(a) {
			identities = append(identities, a.Identity, letter.LandingIdentity(a.Origin.Place))
		}
	}
	if len(identities) == 0 {
		return kin{}, nil
	}
	if k.byIdentity, err = h.Store.Find(ctx, identities); err != nil {
		return kin{}, err
	}
	k.letters, err = h.Store.Load(ctx, slices.AppendSeq(ids, maps.Values(k.byIdentity)), store.Whole)
	return k, err
}

// Consumers that push often leave the headers out, but say where they read the record.
func mayReturnUntagged(a *letter.Arrival) bool { return a.Source.Topic == "" && a.Origin.IsExact() }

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

const (
	maxLandingWait   = 2 * time.Second
	landingPollEvery = 5 * time.Millisecond
	maxAwaited       = 1000
)

// awaitLandings lets replays of the same key that are under way be confirmed first. A quick consumer
// can push its failure before Redrive has recorded where the replay landed, and nothing else would
// then show that it is the same message.
func (h *Handler) awaitLandings(ctx context.Context, a *letter.Arrival) error {
	if _, tagged := a.Record.ReplayID(); tagged || !mayReturnUntagged(a) {
		return nil
	}
	page, err := h.Store.List(ctx, store.Query{Select: letter.Selection{State: letter.Replaying, Key: a.Record.Key}, Limit: maxAwaited})
	if err != nil {
		return err
	}
	versions := map[letter.ID]int64{}
	for _, l := range page.Letters {
		if l.Lease.To.SameTopic(a.Origin.Place) {
			versions[l.ID] = l.Version
		}
	}
	for deadline := time.Now().Add(maxLandingWait); len(versions) > 0 && time.Now().Before(deadline); {
		time.Sleep(landingPollEvery)
		letters, err := h.Store.Load(ctx, slices.Collect(maps.Keys(versions)), store.StatusOnly)
		if err != nil {
			return err
		}
		maps.DeleteFunc(versions, func(id letter.ID, version int64) bool { return letters[id] == nil || letters[id].Version != version })
	}
	return nil
}
