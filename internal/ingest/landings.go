package ingest

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

const (
	// A replay that was claimed longer ago than this is not waited for.
	maxLandingWait   = 2 * time.Second
	landingPollEvery = 2 * time.Millisecond
	maxAwaited       = 1000
)

// awaitLandings lets replays under way be confirmed first, where they have an arrival's key and
// topic. A quick consumer can push its failure before Redrive has recorded where the replay landed,
// and nothing else would then show that it is the same message.
func (h *Handler) awaitLandings(ctx context.Context, arrivals []*letter.Arrival) error {
	awaited, err := h.replaysUnderWay(ctx, slices.DeleteFunc(slices.Clone(arrivals), func(a *letter.Arrival) bool {
		_, tagged := a.Record.ReplayID()
		return tagged || !mayReturnUntagged(a)
	}))
	for deadline := time.Now().Add(maxLandingWait); err == nil && len(awaited) > 0 && time.Now().Before(deadline); {
		time.Sleep(landingPollEvery)
		var now map[letter.ID]*letter.Letter
		now, err = h.Store.Load(ctx, slices.Collect(maps.Keys(awaited)), store.StatusOnly)
		maps.DeleteFunc(awaited, func(id letter.ID, version int64) bool { return now[id] == nil || now[id].Version != version })
	}
	return err
}

// replaysUnderWay returns the letters' versions.
func (h *Handler) replaysUnderWay(ctx context.Context, arrivals []*letter.Arrival) (map[letter.ID]int64, error) {
	versions := map[letter.ID]int64{}
	if len(arrivals) == 0 {
		return versions, nil
	}
	counts, err := h.Store.Counts(ctx, letter.ByState)
	if err != nil || counts[letter.Index{State: letter.Replaying, Field: letter.ByState}] == 0 {
		return versions, err
	}
	for _, a := range arrivals {
		page, err := h.Store.List(ctx, store.Query{Select: letter.Selection{State: letter.Replaying, Key: a.Record.Key}, Limit: maxAwaited})
		if err != nil {
			return nil, err
		}
		for _, l := range page.Letters {
			if l.Lease.To.SameTopic(a.Origin.Place) && time.Since(l.Lease.Action.At.Time()) < maxLandingWait {
				versions[l.ID] = l.Version
			}
		}
	}
	return versions, nil
}
