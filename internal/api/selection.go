package api

import (
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/redrive/redrive/internal/letter"
)

// SelectionQuery is a selection in a URL.
type SelectionQuery struct {
	State    string `query:"state"    enum:"open,replaying,replayed,dropped,all" default:"open"`
	Endpoint string `query:"endpoint" doc:"The endpoint of the source or of the origin."`
	Source   string `query:"source"   doc:"The dead-letter topic."`
	Topic    string `query:"topic"    doc:"The origin topic."`
	Service  string `query:"service"`
	Group    string `query:"group"`
	Key      string `query:"key"      doc:"The exact key. Percent-encode bytes that are not text."`
	Since    Time   `query:"since"    doc:"Failed at or after this time."`
	Until    Time   `query:"until"    doc:"Failed before this time."`

	hasKey bool
}

// Resolve refuses what would otherwise be ignored, and so select more than was meant.
func (q *SelectionQuery) Resolve(ctx huma.Context) []error {
	values, err := url.ParseQuery(ctx.URL().RawQuery)
	if err != nil {
		return []error{&huma.ErrorDetail{Location: "query", Message: "the query is malformed; percent-encode ; and %"}}
	}
	q.hasKey = values.Has("key")
	var problems []error
	for name, given := range values {
		switch {
		case len(given) > 1:
			problems = append(problems, &huma.ErrorDetail{Location: "query." + name, Message: "given more than once"})
		case given[0] == "" && name != "key" && name != "cursor":
			problems = append(problems, &huma.ErrorDetail{Location: "query." + name, Message: "empty; give a value or leave it out"})
		}
	}
	return problems
}

func (q *SelectionQuery) selection() letter.Selection {
	s := letter.Selection{
		State: letter.State(q.State), Endpoint: q.Endpoint, Source: q.Source, Topic: q.Topic, Service: q.Service, Group: q.Group,
		Since: q.Since.instant, Until: q.Until.instant,
	}
	if q.hasKey {
		s.Key = append([]byte{}, q.Key...)
	}
	return s
}

// Time is a time in a query. Unlike time.Time, it tells the year 1 from nothing.
type Time struct {
	instant *letter.Instant
}

// Schema implements huma.SchemaProvider.
func (*Time) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Examples: []any{"2027-01-02T07:00:00Z"}}
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Time) UnmarshalText(text []byte) error {
	// The + of a zone arrives as a space when it was not escaped.
	parsed, err := time.Parse(time.RFC3339, strings.ReplaceAll(string(text), " ", "+"))
	if err != nil {
		return errors.New("expected a time with a zone, such as 2027-01-02T07:00:00Z")
	}
	t.instant = new(letter.At(parsed))
	return nil
}
