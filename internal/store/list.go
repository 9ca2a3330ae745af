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
	Filter func(*letter.Letter) bool
	// Sieve, if set, leaves out letters that it does not want, as far as that is quick.
	Sieve       Sieve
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
	oldestFirst bool
	// ends has where the page ends in each shard, and starts where each letter's shard stood before it.
	ends   []mark
	starts map[letter.ID]mark
}

// mark is a cursor within a shard, and how many letters the page had examined there.
type mark struct {
	seq      int64
	examined int
}

// CursorAt returns a cursor whose page starts with the nth letter of this one, and how many were examined before that.
func (p *Page) CursorAt(n int) (cursor string, examined int) {
	marks := slices.Clone(p.ends)
	for _, l := range slices.Backward(p.Letters[n:]) {
		marks[p.layout.byID(l.ID).number] = p.starts[l.ID]
	}
	seqs := make([]int64, len(marks))
	for i, m := range marks {
		seqs[i], examined = m.seq, examined+m.examined
	}
	return encodeCursor(seqs), examined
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
	maxStep := maxScanStep
	if q.Sieve != nil {
		maxStep = max(maxStep, maxSieveStep/len(lay.shards))
	}
	streams := make([]*stream, len(lay.shards))
	for i, s := range lay.shards {
		streams[i] = &stream{shard: s, sieve: q.Sieve, maxStep: maxStep, next: Range{Terms: terms, Beyond: cursor[i], Ascending: q.OldestFirst, Limit: step}}
	}

	page := Page{layout: lay, oldestFirst: q.OldestFirst, starts: map[letter.ID]mark{}}
	more, err := page.fill(ctx, streams, &q)
	if err != nil {
		return Page{}, err
	}
	for _, s := range streams {
		page.ends = append(page.ends, s.position())
	}
	if page.Next, page.Examined = page.CursorAt(len(page.Letters)); !more {
		page.Next = ""
	}
	if q.Part == Whole {
		page.Letters, err = r.loadWhole(ctx, page.Letters, &q)
	}
	return page, err
}

func (p *Page) fill(ctx context.Context, streams []*stream, q *Query) (more bool, err error) {
	for bytes, examined := 0, 0; examined < maxExamined; {
		first, err := firstOf(ctx, streams, q.OldestFirst)
		if err != nil || first == nil {
			return false, err
		}
		if len(p.Letters) == q.Limit || q.Part == Whole && bytes >= maxPageBytes {
			return true, nil
		}
		start := first.position()
		l, passed := first.take()
		if p.Reached, examined = l.CreatedAt, examined+passed; q.matches(l) {
			p.Letters, p.starts[l.ID], bytes = append(p.Letters, l), start, bytes+l.Size
		}
	}
	// To find out whether anything follows would cost another step.
	return true, nil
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
