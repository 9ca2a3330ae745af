package ingest

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/redrive/redrive/internal/fingerprint"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

const (
	// A failure that has not been seen before gets a group only within these. A lone group has one open letter.
	maxLoneGroups   = 200
	maxLoneInFamily = 40
	maxStoredGroups = 5000

	censusKeptFor = time.Second
	maxStrangers  = 20_000
)

// The more groups are open, the more often a failure must have been seen to open another. So there is
// always room for a real problem, however many errors repeat once or twice.
var entryBars = []struct {
	openBelow int
	sightings int64
}{{500, 2}, {1000, 5}, {1500, 20}, {2000, 100}}

// groupLimiter keeps errors that never repeat from growing the list of groups without bound. Past the
// limits they share an overflow group, and one that does repeat gets a group of its own.
// Processes do not agree on each step, so together they may pass a limit by what they admit in a second.
type groupLimiter struct {
	store *store.Repository

	mu sync.Mutex
	// open counts each group's letters as of takenAt, and those that this process has admitted since.
	open         map[string]int64
	closed       map[string]int64
	takenAt      time.Time
	lone         int
	loneInFamily map[string]int
	// strangers counts the failures that went to an overflow group. Forgetting one only delays its own.
	strangers map[string]int64
}

// limit moves to an overflow group the arrivals that get none of their own.
func (g *groupLimiter) limit(ctx context.Context, arrivals []*letter.Arrival) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	var unknown []*letter.Arrival
	inBatch := map[string]int64{}
	for _, a := range arrivals {
		if g.open[a.Group] == 0 {
			unknown = append(unknown, a)
			inBatch[a.Group]++
		} else {
			g.count(a.Group, 1)
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	if err := g.takeCensus(ctx); err != nil {
		return err
	}
	for _, a := range unknown {
		if g.open[a.Group] == 0 && !g.hasRoomFor(a.Group, g.closed[a.Group]+g.strangers[a.Group]+inBatch[a.Group]) {
			g.strangers[a.Group]++
			inBatch[a.Group]--
			a.Group = g.overflowOf(a.Group)
		}
		g.count(a.Group, 1)
	}
	return nil
}

func (g *groupLimiter) hasRoomFor(group string, sightings int64) bool {
	for _, bar := range entryBars {
		if len(g.open) < bar.openBelow {
			return sightings >= bar.sightings ||
				g.lone < maxLoneGroups && g.loneInFamily[fingerprint.FamilyOverflow(group)] < maxLoneInFamily && len(g.open)+len(g.closed) < maxStoredGroups
		}
	}
	return false
}

// overflowOf keeps a call site's failures together if it is they that have crowded this one out.
func (g *groupLimiter) overflowOf(group string) string {
	family := fingerprint.FamilyOverflow(group)
	if g.open[family] > 0 || g.loneInFamily[family] >= maxLoneInFamily {
		return family
	}
	return fingerprint.Overflow
}

func (g *groupLimiter) takeCensus(ctx context.Context) error {
	if g.strangers == nil || len(g.strangers) > maxStrangers {
		g.strangers = map[string]int64{}
	}
	if time.Since(g.takenAt) < censusKeptFor {
		return nil
	}
	open, openErr := g.store.Sizes(ctx, letter.ByGroup, letter.Open, letter.Replaying)
	closed, closedErr := g.store.Sizes(ctx, letter.ByGroup, letter.Replayed, letter.Dropped)
	if err := cmp.Or(openErr, closedErr); err != nil {
		return err
	}
	g.open, g.closed, g.takenAt, g.lone, g.loneInFamily = map[string]int64{}, closed, time.Now(), 0, map[string]int{}
	for group, letters := range open {
		g.count(group, letters)
	}
	return nil
}

func (g *groupLimiter) count(group string, letters int64) {
	before := g.open[group]
	if before > 1 {
		return
	}
	g.open[group] += letters
	if family := fingerprint.FamilyOverflow(group); before == 1 {
		g.lone, g.loneInFamily[family] = g.lone-1, g.loneInFamily[family]-1
	} else if letters == 1 {
		g.lone, g.loneInFamily[family] = g.lone+1, g.loneInFamily[family]+1
	}
}
