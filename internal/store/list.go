package store

import (
	"context"
	"slices"

	"github.com/redrive/redrive/internal/letter"
)

const (
	// A page ends early after examining so many letters, or gathering so many bytes.
	maxExamined  = 50_000
	maxPageBytes = 16 << 20
)

// Query asks for one page of a selection, ordered by stored time and then id.
type Query struct {
	Select      letter.Selection
	Limit       int
	Cursor      string
	OldestFirst bool
	Part        Part
}

// Page may be short, even empty, and still have a Next.
type Page struct {
	Letters []*letter.Letter
	// Next is empty at the end.
	Next string
}

// List returns a page of letters.
func (r *Repository) List(ctx context.Context, q Query) (Page, error) {
	lay, err := r.layout(ctx)
	if err != nil {
		return Page{}, err
	}
	cursor, err := decodeCursor(q, len(lay.shards))
	if err != nil {
		return Page{}, err
	}
	terms, err := lay.narrowestTerms(ctx, q.Select)
	if err != nil {
		return Page{}, err
	}
	// One more than the page shows whether anything follows it.
	step := min(q.Limit+1, 2*q.Limit/len(lay.shards)+4)
	streams := make([]*stream, len(lay.shards))
	for i, s := range lay.shards {
		streams[i] = &stream{shard: s, next: Range{Terms: terms, Beyond: cursor[i], Ascending: q.OldestFirst, Limit: step}}
	}

	var page Page
	for examined, bytes := 0, 0; ; examined++ {
		first, err := firstOf(ctx, streams, q.OldestFirst)
		if err != nil {
			return Page{}, err
		}
		if first == nil {
			break
		}
		if len(page.Letters) == q.Limit || examined == maxExamined || q.Part == Whole && bytes >= maxPageBytes {
			for i, s := range streams {
				cursor[i] = s.position()
			}
			page.Next = encodeCursor(cursor)
			break
		}
		if l := first.take(); q.Select.Matches(l) {
			page.Letters, bytes = append(page.Letters, l), bytes+l.Size
		}
	}
	if q.Part == Whole {
		page.Letters, err = r.loadWhole(ctx, page.Letters, q.Select)
	}
	return page, err
}

func (r *Repository) loadWhole(ctx context.Context, statuses []*letter.Letter, selection letter.Selection) ([]*letter.Letter, error) {
	ids := make([]letter.ID, len(statuses))
	for i, l := range statuses {
		ids[i] = l.ID
	}
	found, err := r.Load(ctx, ids, Whole)
	if err != nil {
		return nil, err
	}
	letters := make([]*letter.Letter, 0, len(ids))
	for _, id := range ids {
		if l := found[id]; l != nil && selection.Matches(l) {
			letters = append(letters, l)
		}
	}
	return letters, nil
}

// narrowestTerms picks an index for each selected state.
func (l *layout) narrowestTerms(ctx context.Context, selection letter.Selection) ([]Term, error) {
	var terms []Term
	for _, state := range selection.States() {
		indexes := selection.Indexes(state)
		best := indexes[0]
		if narrow := indexes[:len(indexes)-1]; len(narrow) > 1 && best.IsCounted() {
			// Letters spread evenly, so one shard's counts are a fair sample.
			sizes, err := l.shards[0].sizes(ctx, narrow)
			if err != nil {
				return nil, err
			}
			best = narrow[slices.Index(sizes, slices.Min(sizes))]
		}
		terms = append(terms, term(best))
	}
	return terms, nil
}
