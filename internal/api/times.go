package api

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/wire"
)

// Time is a time in a request. Unlike time.Time, it tells the year 1 from nothing.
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
	at, err := letter.ParseInstant(strings.ReplaceAll(string(text), " ", "+"))
	t.instant = &at
	return err
}

// MarshalText implements encoding.TextMarshaler.
func (t Time) MarshalText() ([]byte, error) { return t.instant.Time().MarshalText() }

// Duration is a length of time: text with a unit, or a number of seconds.
type Duration time.Duration

// Schema implements huma.SchemaProvider.
func (*Duration) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Examples: []any{"1m"}, OneOf: []*huma.Schema{
		{Type: huma.TypeString, Description: "With a unit, such as 30s, 5m, 2h or 7d."}, {Type: huma.TypeNumber, Description: "Seconds."},
	}}
}

// UnmarshalJSON implements json.Unmarshaler.
func (d *Duration) UnmarshalJSON(data []byte) error {
	text := string(data) + "s"
	if data[0] == '"' {
		text = strings.Trim(string(data), `"`)
	}
	length, err := wire.ParseDuration(text)
	*d = Duration(length)
	return err
}

// MarshalJSON implements json.Marshaler.
func (d Duration) MarshalJSON() ([]byte, error) { return json.Marshal(time.Duration(d).String()) }

// timeOf leaves out a time that is not set.
func timeOf(instant letter.Instant) time.Time {
	if instant == 0 {
		return time.Time{}
	}
	return instant.Time()
}
