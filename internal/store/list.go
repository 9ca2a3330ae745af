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
	Select letter.Selection
	// Filter, if set, narrows the selection. It sees each letter's status before any content is loaded.
	Filter      func(*letter.Letter) bool
	Limit       int
	Cursor      string
	OldestFirst bool
	Part        Part
}

func (q *Query) matches(l *letter.Letter) bool {
	return q.Select.Matches(l) && (q.Filter == nil || q.Filter(l))
}

// Page may be short, even empty, and still have a Next.
type Page struct {
	Letters []*letter.Letter
	// Next is empty at the end.
	Next string
	// Examined counts the letters that were looked at, and Reached is when the last of them was stored.
	Examined int
	Reached  letter.Instant

	layout      *layout
	ends        []int64
	oldestFirst bool
}

// CursorAt returns a cursor whose page starts with the nth letter of this one.
func (p *Page) CursorAt(n int) string {
	cursor := slices.Clone(p.ends)
	for _, l := range slices.Backward(p.Letters[n:]) {
		s := p.layout.byID(l.ID)
		cursor[s.number] = justBefore(s.seq(l.ID), p.oldestFirst)
	}
	return encodeCursor(cursor)
}

// List returns a page of letters.
func (r *Repository) List(ctx context.Context, q Query) (Page, error) {
	lay, err := r.layout(ctx)
	if err != nil {
		return Page{}, err
	}
	cursor, err := decodeCursor(q.Cursor, q.OldestFirst, len(lay.shards))
	if err != nil {
		return Page{}, err
	}
	indexes, err := lay.narrowest(ctx, q.Select)
	if err != nil {
		return Page{}, err
	}
	// One more than the page shows whether anything follows it.
	step, terms := min(q.Limit+1, 2*q.Limit/len(lay.shards)+4), termsOf(indexes)
	streams := make([]*stream, len(lay.shards))
	for i, s := range lay.shards {
		streams[i] = &stream{shard: s, next: Range{Terms: terms, Beyond: cursor[i], Ascending: q.OldestFirst, Limit: step}}
	}

	page := Page{layout: lay, ends: cursor, oldestFirst: q.OldestFirst}
	more, err := page.fill(ctx, streams, &q)
	if err != nil {
		return Page{}, err
	}
	for i, s := range streams {
		page.ends[i] = s.position()
	}
	if more {
		page.Next = encodeCursor(page.ends)
	}
	if q.Part == Whole {
		page.Letters, err = r.loadWhole(ctx, page.Letters, &q)
	}
	return page, err
}

func (p *Page) fill(ctx context.Context, streams []*stream, q *Query) (more bool, err error) {
	for bytes := 0; ; p.Examined++ {
		first, err := firstOf(ctx, streams, q.OldestFirst)
		if err != nil || first == nil {
			return false, err
		}
		if len(p.Letters) == q.Limit || p.Examined == maxExamined || q.Part == Whole && bytes >= maxPageBytes {
			return true, nil
		}
		l := first.take()
		if p.Reached = l.CreatedAt; q.matches(l) {
			p.Letters, bytes = append(p.Letters, l), bytes+l.Size
		}
	}
}

func (r *Repository) loadWhole(ctx context.Context, statuses []*letter.Letter, q *Query) ([]*letter.Letter, error) {
	ids := letter.IDs(statuses)
	found, err := r.withContent(ctx, statuses)
	if err != nil {
		return nil, err
	}
	letters := make([]*letter.Letter, 0, len(ids))
	for _, id := range ids {
		if l := found[id]; l != nil && q.matches(l) {
			letters = append(letters, l)
		}
	}
	return letters, nil
}

// CursorOfNow returns a cursor from which an oldest-first list has only the letters that are yet to be stored.
func (r *Repository) CursorOfNow(ctx context.Context) (string, error) {
	page, err := r.List(ctx, Query{Select: letter.Selection{State: letter.AnyState}})
	if err != nil {
		return "", err
	}
	// A newest-first page of no letters stands just above each shard's newest.
	for i := range page.ends {
		page.ends[i] = max(0, page.ends[i]-1)
	}
	return encodeCursor(page.ends), nil
}

// narrowest picks an index for each selected state.
func (l *layout) narrowest(ctx context.Context, selection letter.Selection) ([]letter.Index, error) {
	var picked []letter.Index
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
		picked = append(picked, best)
	}
	return picked, nil
}

func termsOf(indexes []letter.Index) []Term {
	terms := make([]Term, len(indexes))
	for i, index := range indexes {
		terms[i] = term(index)
	}
	return terms
}
