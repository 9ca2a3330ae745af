package ingest

import (
	"context"
	"sync"
	"time"

	"github.com/redrive/redrive/internal/fingerprint"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

// The limits are on groups that have open letters. A lone group has only one.
const (
	maxGroups       = 2000
	maxLoneGroups   = 200
	maxLoneInFamily = 40

	censusKeptFor = time.Second
	maxStrangers  = 20_000
)

// groupLimiter keeps errors that never repeat from growing the list of groups without bound. Past the
// limits they share an overflow group, and one that does repeat gets a group of its own.
// Processes do not agree on each step, so together they may pass a limit by what they admit in a second.
type groupLimiter struct {
	store *store.Repository

	mu sync.Mutex
	// open counts each group's letters as of takenAt, and those that this process has admitted since.
	open         map[string]int64
	takenAt      time.Time
	lone         int
	loneInFamily map[string]int
	// strangers were put in an overflow group. Forgetting one only delays its own group by a letter.
	strangers map[string]bool
}

func (g *groupLimiter) limit(ctx context.Context, admissions []*admission) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	var unknown []*admission
	for _, a := range admissions {
		if g.open[a.Group] == 0 {
			unknown = append(unknown, a)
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
	inBatch := map[string]int{}
	for _, a := range unknown {
		inBatch[a.Group]++
	}
	var crowdedOut []*admission
	for _, a := range unknown {
		hasRoom := g.lone < maxLoneGroups && g.loneInFamily[fingerprint.FamilyOverflow(a.Group)] < maxLoneInFamily
		if !g.admit(a.Group, hasRoom || inBatch[a.Group] > 1 || g.strangers[a.Group]) {
			crowdedOut = append(crowdedOut, a)
		}
	}
	return g.overflow(ctx, crowdedOut)
}

func (g *groupLimiter) admit(group string, deserves bool) bool {
	if g.open[group] == 0 && (!deserves || len(g.open) >= maxGroups) {
		return false
	}
	g.count(group, 1)
	return true
}

// overflow lets back those whose groups have had letters before.
func (g *groupLimiter) overflow(ctx context.Context, admissions []*admission) error {
	ids := make([]string, len(admissions))
	for i, a := range admissions {
		ids[i] = a.Group
	}
	past, err := g.store.PastLetters(ctx, ids)
	if err != nil {
		return err
	}
	if g.strangers == nil || len(g.strangers) > maxStrangers {
		g.strangers = map[string]bool{}
	}
	for _, a := range admissions {
		if g.admit(a.Group, past[a.Group] > 0) {
			continue
		}
		g.strangers[a.Group] = true
		if a.Group = fingerprint.FamilyOverflow(a.Group); !g.admit(a.Group, g.loneInFamily[a.Group] >= maxLoneInFamily) {
			a.Group = fingerprint.Overflow
		}
	}
	return nil
}

func (g *groupLimiter) takeCensus(ctx context.Context) error {
	if time.Since(g.takenAt) < censusKeptFor {
		return nil
	}
	sizes, err := g.store.Sizes(ctx, letter.ByGroup, letter.Open)
	if err != nil {
		return err
	}
	g.open, g.takenAt, g.lone, g.loneInFamily = map[string]int64{}, time.Now(), 0, map[string]int{}
	for group, letters := range sizes {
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
