package format

import (
	"regexp"
	"slices"
	"strings"

	"github.com/redrive/redrive/internal/letter"
)

// Set is the built-in formats and a team's own.
type Set struct {
	markers map[string]marker
}

type marker struct {
	format *Format
	rank   int
}

// When a record has the headers of several formats, the higher rank wins.
const (
	rankPlainNames = iota
	rankBuiltin
	rankOwnTopic
	rankCustom
)

// NewSet adds a team's own formats to the built-in ones.
func NewSet(custom ...Format) *Set {
	set := &Set{markers: map[string]marker{}}
	add := func(f *Format, rank int) {
		if f.plainNames {
			rank = rankPlainNames
		}
		for _, name := range f.markers() {
			set.markers[name] = marker{f, rank}
		}
	}
	for i := range builtin {
		add(&builtin[i], rankBuiltin)
	}
	for _, f := range custom {
		add(&f, rankCustom)
	}
	return set
}

// Read never fails: what it cannot understand it leaves unknown, and says so in Problem.
func (s *Set) Read(source letter.Place, record letter.Record) Reading {
	reading := Reading{Record: record, Origin: letter.Origin{Place: letter.InTopic(source.Endpoint, "")}}
	if f := s.detect(record.Headers, source.Topic); f != nil {
		reading.Format = f.Name
		reading.readOrigin(f)
		reading.readFailure(f)
		if f.adjust != nil {
			f.adjust(&reading, source)
		}
	}
	if reading.Origin.Topic == "" && reading.Problem == "" {
		if topic := OriginByName(source.Topic); topic != "" {
			reading.Origin.Place, reading.Origin.Inferred = letter.InTopic(source.Endpoint, topic), true
		}
	}
	return reading
}

var deadLetterSuffix = regexp.MustCompile(`(?i)^(.+)[._-]dl[tq]$`)

// OriginByName returns a dead-letter topic's name less its suffix, or nothing if it has none.
func OriginByName(source string) string {
	if parts := deadLetterSuffix.FindStringSubmatch(source); parts != nil {
		return parts[1]
	}
	return ""
}

// detect prefers, within a rank, the format whose headers were appended last.
func (s *Set) detect(headers []letter.Header, sourceTopic string) *Format {
	lacks := func(name string) bool {
		_, found := letter.Record{Headers: headers}.LastHeader(name)
		return !found
	}
	var best marker
	for _, h := range headers {
		m, found := s.markers[h.Name]
		if !found || slices.ContainsFunc(m.format.requires, lacks) {
			continue
		}
		if prefix := m.format.topicPrefix; prefix != "" && strings.HasPrefix(sourceTopic, prefix) {
			m.rank = rankOwnTopic
		}
		if m.rank >= best.rank {
			best = m
		}
	}
	return best.format
}

// Replay returns the record that a letter's replay under way sends.
func (s *Set) Replay(l *letter.Letter) letter.Record {
	id := letter.Header{Name: letter.ReplayIDHeader, Value: []byte(l.ReplayID().String())}
	record := s.Complete(l, l.Edit(l.Lease.Edit))
	record.Value, record.Headers = rewrap(l, record.Value), append(record.Headers, id)
	return record
}

// Complete returns an edit with headers of its own.
func (s *Set) Complete(l *letter.Letter, edit letter.Record) letter.Record {
	if edit.Headers = slices.Clone(edit.Headers); edit.Headers == nil {
		edit.Headers = s.Strip(l.Record.Headers)
	}
	return edit
}

// Strip returns the application's own headers: those that neither a framework's failure
// handling nor an earlier replay added.
func (s *Set) Strip(headers []letter.Header) []letter.Header {
	present := make([]*Format, 0, 4)
	if newest := s.detect(headers, ""); newest != nil {
		present = append(present, newest)
	}
	for _, h := range headers {
		if m, found := s.markers[h.Name]; found && m.rank != rankPlainNames && !slices.Contains(present, m.format) {
			present = append(present, m.format)
		}
	}
	var own []letter.Header
	for _, h := range headers {
		if !strings.HasPrefix(h.Name, letter.HeaderPrefix) && !slices.ContainsFunc(present, func(f *Format) bool { return f.owns(h.Name) }) {
			own = append(own, h)
		}
	}
	return own
}
