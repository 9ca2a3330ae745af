package list

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/redrive/redrive/internal/budget"
	"github.com/redrive/redrive/internal/fingerprint"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/search"
	"github.com/redrive/redrive/internal/store"
)

const samplesAtOnce = 8

// ErrNoGroup means that no letter is in a group.
var ErrNoGroup = errors.New("no such group")

// Group is the letters that share a root cause. Its title is its sample's, so a purge leaves no text behind.
type Group struct {
	store.Group
	Title string
	// Selected counts those of its letters that the selection has.
	Selected int64
	Trend    store.Trend
	// Sample is the newest of those, with only the start of its key and value.
	Sample *letter.Letter
}

// GroupPage is some groups, the largest first.
type GroupPage struct {
	Groups []Group
	Next   string
	// Partial, unless it is nil, says how far the scan behind the counts got before its time ran out.
	Partial *search.Progress
}

// Groups returns the groups of a selection. With no more than a state, it reads only counters and the samples.
func (h *Handler) Groups(ctx context.Context, m *search.Matcher, limit int, cursor string) (page GroupPage, err error) {
	var last Group
	if _, err := fmt.Sscanf(cursor, "%d-%s", &last.Selected, &last.ID); cursor != "" && err != nil {
		return page, store.ErrBadCursor
	}
	sizes, samples, err := h.groupSizes(ctx, m, &page)
	if err != nil {
		return page, err
	}
	bySize := func(a string, aSize int64, b string) int {
		return cmp.Or(cmp.Compare(sizes[b], aSize), strings.Compare(a, b))
	}
	ids := slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return bySize(a, sizes[a], b) })
	ids = slices.DeleteFunc(ids, func(id string) bool { return cursor != "" && bySize(last.ID, last.Selected, id) >= 0 })
	if len(ids) > limit {
		ids = ids[:limit]
		page.Next = fmt.Sprintf("%d-%s", sizes[ids[limit-1]], ids[limit-1])
	}
	page.Groups, err = h.describe(ctx, ids, m.State, samples)
	for i := range page.Groups {
		page.Groups[i].Selected = sizes[page.Groups[i].ID]
	}
	return page, err
}

func (h *Handler) groupSizes(ctx context.Context, m *search.Matcher, page *GroupPage) (sizes map[string]int64, samples map[string]letter.ID, err error) {
	if m.IsOnlyState() {
		sizes, err = h.Store.Sizes(ctx, letter.ByGroup, m.States()...)
		return sizes, nil, err
	}
	sizes, samples = map[string]int64{}, map[string]letter.ID{}
	next, progress, err := h.Search.Walk(ctx, m, store.Query{}, time.Now().Add(ScanTime), func(letters []*letter.Letter) error {
		for _, l := range letters {
			sizes[l.Group]++
			samples[l.Group] = cmp.Or(samples[l.Group], l.ID)
		}
		return nil
	})
	if next != "" {
		page.Partial = &progress
	}
	return sizes, samples, err
}

// Group returns one group, whatever the states of its letters.
func (h *Handler) Group(ctx context.Context, id string) (Group, error) {
	for _, state := range []letter.State{letter.Open, letter.AnyState} {
		groups, err := h.describe(ctx, []string{id}, state, nil)
		if err != nil {
			return Group{}, err
		}
		if len(groups) == 1 {
			for _, n := range groups[0].ByState {
				groups[0].Selected += n
			}
			return groups[0], nil
		}
	}
	return Group{}, fmt.Errorf("%w: %s", ErrNoGroup, id)
}

// describe leaves out the groups that have lost their last letter meanwhile.
func (h *Handler) describe(ctx context.Context, ids []string, state letter.State, samples map[string]letter.ID) ([]Group, error) {
	counted, err := h.Store.Groups(ctx, ids)
	if err != nil {
		return nil, err
	}
	trends, err := h.Store.Trends(ctx, letter.At(time.Now()), ids...)
	if err != nil {
		return nil, err
	}
	groups := make([]Group, len(ids))
	var sampling errgroup.Group
	sampling.SetLimit(samplesAtOnce)
	for i, id := range ids {
		sampling.Go(func() error {
			ctx, closeAccount := budget.Apart(ctx)
			defer closeAccount()
			sample, err := h.sample(ctx, letter.Selection{State: state, Group: id}, samples[id])
			if sample != nil {
				groups[i] = Group{Group: counted[i], Title: fingerprint.TitleOfGroup(id, sample.Failure()), Trend: trends[i], Sample: startOf(sample)}
			}
			return err
		})
	}
	err = sampling.Wait()
	return slices.DeleteFunc(groups, func(g Group) bool { return g.Sample == nil }), err
}

// startOf lets go of all that a list does not show, since a page may have hundreds of samples.
func startOf(l *letter.Letter) *letter.Letter {
	const shown = 4 << 10
	start := func(b []byte) []byte { return slices.Clone(b[:min(len(b), shown)]) }
	l.Record, l.Edits, l.Envelope = letter.Record{Key: start(l.Record.Key), Value: start(l.Record.Value)}, nil, nil
	return l
}

func (h *Handler) sample(ctx context.Context, selection letter.Selection, known letter.ID) (*letter.Letter, error) {
	if known != 0 {
		return h.Store.GetIfThere(ctx, known)
	}
	page, err := h.Store.List(ctx, store.Query{Select: selection, Limit: 1, Part: store.Whole})
	if len(page.Letters) == 0 {
		return nil, err
	}
	return page.Letters[0], err
}
