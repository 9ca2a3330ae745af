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
	maxLandingWait = 2 * time.Second
	maxAwaited     = 1000
)

// mayRace reports whether a push could come before the confirmation of the replay that caused it.
// Nothing but where that replay landed would show that it is the same message.
func mayRace(a *letter.Arrival) bool {
	_, tagged := a.Record.ReplayID()
	return !tagged && mayReturnUntagged(a)
}

// awaitLandings lets the replays under way that have the arrival's key and topic be confirmed.
func (h *Handler) awaitLandings(ctx context.Context, a *letter.Arrival) error {
	page, err := h.Store.List(ctx, store.Query{Select: letter.Selection{State: letter.Replaying, Key: a.Record.Key}, Limit: maxAwaited})
	versions := map[letter.ID]int64{}
	for _, l := range page.Letters {
		if l.Lease.To.SameTopic(a.Origin.Place) && time.Since(l.Lease.Action.At.Time()) < maxLandingWait {
			versions[l.ID] = l.Version
		}
	}
	for pause := time.Millisecond; err == nil && len(versions) > 0 && pause < maxLandingWait; pause *= 2 {
		time.Sleep(pause)
		var now map[letter.ID]*letter.Letter
		now, err = h.Store.Load(ctx, slices.Collect(maps.Keys(versions)), store.StatusOnly)
		maps.DeleteFunc(versions, func(id letter.ID, version int64) bool { return now[id] == nil || now[id].Version != version })
	}
	return err
}
