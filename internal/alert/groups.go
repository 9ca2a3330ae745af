package alert

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

const (
	memoriesTable store.Table = "alert-groups"
	// Past this many for one rule in one evaluation, the smaller groups share an alert.
	maxAnnounced = 10
	// A spike is judged on this hour and the last, so it takes this long to pass.
	spikeHours = 2
)

// memory is what the last evaluation that found a group open knew of it.
type memory struct {
	Letters int64          `json:"letters"`
	SpikeAt letter.Instant `json:"spikeAt,omitempty"`
}

// sighting is a group that has letters which are open or being replayed.
type sighting struct {
	store.Group
	unresolved int64
	// lettersAfter is Letters as it was read again after the counts, which intake may have moved meanwhile.
	lettersAfter int64
	trend        store.Trend
	before       *memory
}

// judgeGroups returns its findings, and the memories that must be saved with them.
func (h *Handler) judgeGroups(ctx context.Context, s *state, now time.Time) ([]finding, map[string]memory, error) {
	sightings, err := h.sight(ctx, letter.At(now))
	if err != nil {
		return nil, nil, err
	}
	watchedSince, err := h.Store.CreatedAt(ctx)
	if err != nil {
		return nil, nil, err
	}
	var found []finding
	memories, announced := map[string]memory{}, map[string]int64{}
	for _, g := range sightings {
		starts, remember := g.judge(&h.Rules, watchedSince, letter.At(now))
		if g.before == nil || remember != *g.before {
			memories[g.ID] = remember
		}
		goesOn := map[string]bool{RuleNewGroup: !starts[RuleRegression], RuleRegression: true, RuleSpike: g.isSpiking(&h.Rules)}
		for _, rule := range groupRules {
			about := Subject{Rule: rule, Group: g.ID}
			if s.isFiring(about) && !goesOn[rule] || !s.isFiring(about) && !starts[rule] {
				continue
			}
			if !s.isFiring(about) {
				if announced[rule]++; announced[rule] > maxAnnounced {
					continue
				}
			}
			f, err := h.describe(ctx, about, &g)
			if err != nil {
				return nil, nil, err
			}
			found = append(found, f)
		}
	}
	for _, rule := range groupRules {
		about := Subject{Rule: rule}
		f := h.growth(s, about, s.Totals[about.key()].Total+max(0, announced[rule]-maxAnnounced), now, "So far, %s had no "+rule+" alert of their own, since too many came at once", "group")
		f.path = overviewPath
		found = append(found, f)
	}
	return found, memories, nil
}

// sight returns the largest first.
func (h *Handler) sight(ctx context.Context, now letter.Instant) ([]sighting, error) {
	sizes, err := h.Store.Sizes(ctx, letter.ByGroup, letter.Open, letter.Replaying)
	if err != nil {
		return nil, err
	}
	ids := slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(a, b)) })
	groups, groupsErr := h.Store.Groups(ctx, ids)
	after, afterErr := h.Store.PastLetters(ctx, ids)
	trends, trendsErr := h.Store.Trends(ctx, now, ids...)
	memories, memoriesErr := store.Documents[*memory](ctx, h.Store, memoriesTable, ids...)
	if err := cmp.Or(groupsErr, afterErr, trendsErr, memoriesErr); err != nil {
		return nil, err
	}
	sightings := make([]sighting, len(ids))
	for i, g := range groups {
		// States are counted one after another, so a letter that is being replayed can slip between two.
		unresolved := max(sizes[g.ID], g.ByState[letter.Open]+g.ByState[letter.Replaying])
		sightings[i] = sighting{g, unresolved, after[g.ID], trends[i], memories[g.ID]}
	}
	return sightings, nil
}

// judge says which alerts start. What failed before the store existed is a backlog, and no news.
func (g *sighting) judge(rules *Rules, watchedSince, now letter.Instant) (starts map[string]bool, remember memory) {
	starts = map[string]bool{}
	if g.before == nil {
		starts[RuleNewGroup], remember.Letters = g.FirstSeen >= watchedSince, g.Letters
		if g.isSpiking(rules) {
			remember.SpikeAt = now
		}
		return starts, remember
	}
	remember = *g.before
	if g.Letters == remember.Letters || g.LastSeen < watchedSince {
		remember.Letters = g.Letters
		return starts, remember
	}
	// A regression needs no evaluation to have seen the group empty: it is enough that as many letters
	// have been closed as it had. If that is in doubt, the next evaluation decides.
	starts[RuleRegression] = g.Letters-g.unresolved >= remember.Letters
	if starts[RuleRegression] || g.lettersAfter-g.unresolved < remember.Letters {
		remember.Letters = g.Letters
	}
	if starts[RuleSpike] = g.isSpiking(rules) && now > remember.SpikeAt.Add(spikeHours*time.Hour); starts[RuleSpike] {
		remember.SpikeAt = now
	}
	return starts, remember
}

func (g *sighting) recent() int64 { return slices.Max(g.trend[store.TrendHours-spikeHours:]) }

func (g *sighting) isSpiking(rules *Rules) bool {
	var earlier int64
	for _, n := range g.trend[:store.TrendHours-spikeHours] {
		earlier += n
	}
	return g.recent() >= rules.SpikeLetters && g.recent()*(store.TrendHours-spikeHours) >= rules.SpikeFactor*earlier
}

// describe says where a group's letters failed. Its title is an exception's text, so only the link leads to that.
func (h *Handler) describe(ctx context.Context, about Subject, g *sighting) (finding, error) {
	page, err := h.Store.List(ctx, store.Query{Select: letter.Selection{State: letter.AnyState, Group: g.ID}, Limit: 1})
	where := ""
	for _, l := range page.Letters {
		if where = " in " + cmp.Or(l.Origin.Topic, l.Source.Topic); l.Origin.Service != "" {
			where += " (" + l.Origin.Service + ")"
		}
	}
	news := map[string]string{
		RuleNewGroup:   "A new kind of failure" + where,
		RuleRegression: "A failure" + where + " that had been cleared is back",
		RuleSpike:      fmt.Sprintf("A failure%s has spiked to %s in an hour", where, humanize.Comma(g.recent())),
	}[about.Rule]
	return finding{about, true, g.unresolved, fmt.Sprintf("%s: group %s has %s", news, g.ID, counted(g.unresolved, "open letter")), "/#/groups/" + g.ID}, err
}
