// Package search finds letters by what is in them: by text, and by CEL expressions.
package search

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

const (
	// A scan loads few letters at first, since they may all match, and then more.
	firstStep, maxStep = 64, 1024
	maxPageBytes       = 16 << 20
)

// Selection picks letters by their status and their content.
type Selection struct {
	letter.Selection
	// Text is looked for in the key, the value, the headers and the failures, in any letter case.
	Text string `json:"q,omitzero"`
	// Where is a CEL expression.
	Where string `json:"where,omitzero"`
}

// Query is the selection as the parameters of a URL.
func (s Selection) Query() url.Values {
	query := url.Values{}
	for name, value := range map[string]string{
		"state": string(cmp.Or(s.State, letter.Open)), "endpoint": s.Endpoint, "source": s.Source, "topic": s.Topic,
		"service": s.Service, "group": s.Group, "q": s.Text, "where": s.Where,
	} {
		if value != "" {
			query.Set(name, value)
		}
	}
	for name, at := range map[string]*letter.Instant{"since": s.Since, "until": s.Until} {
		if at != nil {
			query.Set(name, at.Time().Format(time.RFC3339Nano))
		}
	}
	if s.Key != nil {
		query.Set("key", string(s.Key))
	}
	return query
}

// Redacted hides the key, the text and the expression, which may quote a message.
func (s Selection) Redacted() Selection {
	const hidden = "…"
	if s.Key != nil {
		s.Key = []byte(hidden)
	}
	for _, text := range []*string{&s.Text, &s.Where} {
		if *text != "" {
			*text = hidden
		}
	}
	return s
}

// Describe is the redacted selection, for a person.
func (s Selection) Describe() string {
	var parts []string
	for name, values := range s.Redacted().Query() {
		parts = append(parts, name+"="+values[0])
	}
	slices.Sort(parts)
	return strings.Join(parts, " ")
}

// IsOnlyState reports whether the selection has every letter of its states.
func (s Selection) IsOnlyState() bool {
	return len(s.Query()) == 1
}

// Matcher is a selection that is ready for use. It is safe for concurrent use.
type Matcher struct {
	Selection
	text  needle
	where *expression
}

// Compile returns an ErrBadExpression that names the place of a mistake.
func (s Selection) Compile() (m *Matcher, err error) {
	m = &Matcher{Selection: s, text: newNeedle(s.Text)}
	if s.Where != "" {
		m.where, err = compile(s.Where)
	}
	return m, err
}

// Searcher runs selections.
type Searcher struct {
	Store      *store.Repository
	Registries Registries
}

// Progress says how far a scan got, and what it had to leave out.
type Progress struct {
	Examined int64 `json:"examined,omitempty"`
	// Reached is when the last letter that was examined was stored.
	Reached letter.Instant `json:"reached,omitempty"`
	// Undecoded counts the letters that did not match, and whose values could not be decoded.
	Undecoded int64 `json:"undecoded,omitempty"`
	// RegistryDown means that some of those could be, were their registry to answer.
	RegistryDown bool `json:"registryDown,omitempty"`
	// Undecided counts those for which the expression gave an error, as it does for a missing field.
	Undecided int64 `json:"undecided,omitempty"`
}

// Add takes in the next part of a scan.
func (p *Progress) Add(next Progress) {
	p.Examined, p.Undecoded, p.Undecided = p.Examined+next.Examined, p.Undecoded+next.Undecoded, p.Undecided+next.Undecided
	if p.RegistryDown = p.RegistryDown || next.RegistryDown; next.Reached != 0 {
		p.Reached = next.Reached
	}
}

// Page may be short, even empty, and still have a Next.
type Page struct {
	Letters []*letter.Letter
	// Next is empty at the end.
	Next string
	Progress
}

// Page returns a page of a selection, or what it has of one by the deadline. It always gets a little further.
// The query's own selection is not used.
func (s *Searcher) Page(ctx context.Context, m *Matcher, query store.Query, deadline time.Time) (page Page, err error) {
	query.Select = m.Selection.Selection
	if m.Text == "" && m.Where == "" {
		found, err := s.Store.List(ctx, query)
		return Page{found.Letters, found.Next, Progress{Examined: int64(found.Examined), Reached: found.Reached}}, err
	}
	// The store keeps the lines of a trace apart.
	if m.Text != "" && !strings.Contains(m.Text, "\n") {
		query.Sieve = m.text
	}
	limit, bytes := query.Limit, 0
	scanner := &scanner{Matcher: m, registries: s.Registries, progress: &page.Progress}
	for query.Part, query.Limit = store.Whole, firstStep; ; query.Limit = min(4*query.Limit, maxStep) {
		found, err := s.Store.List(ctx, query)
		if err != nil {
			return page, err
		}
		for i, l := range found.Letters {
			if len(page.Letters) == limit || bytes >= maxPageBytes || i > 0 && time.Now().After(deadline) {
				var examined int
				page.Next, examined = found.CursorAt(i)
				page.Add(Progress{Examined: int64(examined), Reached: l.CreatedAt})
				return page, nil
			}
			if matches, err := scanner.matches(ctx, l); err != nil {
				return page, err
			} else if matches {
				page.Letters, bytes = append(page.Letters, l), bytes+l.Size
			}
		}
		page.Add(Progress{Examined: int64(found.Examined), Reached: found.Reached})
		if query.Cursor, page.Next = found.Next, found.Next; found.Next == "" || time.Now().After(deadline) {
			return page, nil
		}
	}
}

// ErrEnough ends a walk early, and without an error.
var ErrEnough = errors.New("enough letters")

// Walk gives visit one page after another, until the end, the deadline or ErrEnough. It returns where to go on.
func (s *Searcher) Walk(ctx context.Context, m *Matcher, query store.Query, deadline time.Time, visit func([]*letter.Letter) error) (next string, progress Progress, err error) {
	type result struct {
		page Page
		err  error
	}
	// The next page is read while this one is visited.
	ctx, cancel := context.WithCancel(ctx)
	var reading sync.WaitGroup
	defer reading.Wait()
	defer cancel()
	results := make(chan result, 1)
	read := func(query store.Query) {
		reading.Go(func() {
			page, err := s.Page(ctx, m, query, deadline)
			results <- result{page, err}
		})
	}
	query.Limit = maxStep
	for read(query); ; {
		r := <-results
		if r.err != nil {
			return query.Cursor, progress, r.err
		}
		visited, isLast := query.Cursor, r.page.Next == "" || time.Now().After(deadline)
		if query.Cursor = r.page.Next; !isLast {
			read(query)
		}
		progress.Add(r.page.Progress)
		switch err := visit(r.page.Letters); {
		case errors.Is(err, ErrEnough), err == nil && isLast:
			return query.Cursor, progress, nil
		case err != nil:
			return visited, progress, err
		}
	}
}

// scanner matches the letters of one scan.
type scanner struct {
	*Matcher
	registries Registries
	progress   *Progress
}

func (s *scanner) matches(ctx context.Context, l *letter.Letter) (matches bool, err error) {
	c := newCandidate(ctx, l, s.registries)
	if matches = s.Text == "" || s.hasText(c); matches && s.where != nil {
		if matches, err = s.where.holds(c); errors.Is(err, errUndecided) {
			s.progress.Undecided, err = s.progress.Undecided+1, nil
		}
	}
	if !matches && c.undecoded {
		s.progress.Undecoded++
		s.progress.RegistryDown = s.progress.RegistryDown || c.registryDown
	}
	return matches, err
}
