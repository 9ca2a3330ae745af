package api

import (
	"fmt"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/wire"
)

// Sending says where a replay goes, and how it differs from the letter.
type Sending struct {
	To    *Destination `json:"to,omitempty"`
	Force bool         `json:"force,omitempty" doc:"Allows a letter that was already replayed, and a compacted topic."`

	Patch         Patch         `json:"patch,omitempty"`
	Key           *Key          `json:"key,omitempty"           doc:"Sent in place of the letter's key. The partition follows from it."`
	RemoveKey     bool          `json:"removeKey,omitempty"`
	SetHeaders    []wire.Header `json:"setHeaders,omitempty"    maxItems:"100" doc:"Take the place of all headers of their names, or else go last."`
	RemoveHeaders []string      `json:"removeHeaders,omitempty" maxItems:"100"`
}

func (s *Sending) repair() (retry.Repair, error) {
	repair := retry.Repair{Patch: s.Patch, Key: s.Key.bytes(), RemoveKey: s.RemoveKey, RemoveHeaders: s.RemoveHeaders}
	for i, h := range s.SetHeaders {
		header, err := h.Decode()
		if err != nil {
			return repair, invalid(fmt.Sprintf("body.setHeaders[%d]", i), err.Error())
		}
		repair.SetHeaders = append(repair.SetHeaders, header)
	}
	return repair, nil
}

// Patch is kept as it was written, so that its numbers pass through no float.
type Patch []byte

// Schema implements huma.SchemaProvider.
func (Patch) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{
		Description: "Changes a JSON value, and leaves its other bytes alone: a JSON Patch (an array) or a merge patch (an object).",
		Examples:    []any{map[string]any{"status": "paid"}},
		OneOf:       []*huma.Schema{{Type: huma.TypeArray, Items: &huma.Schema{}}, {Type: huma.TypeObject, AdditionalProperties: true}},
	}
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *Patch) UnmarshalJSON(data []byte) error {
	if string(data) != "null" {
		*p = slices.Clone(data)
	}
	return nil
}

// MarshalJSON implements json.Marshaler.
func (p Patch) MarshalJSON() ([]byte, error) { return p, nil }

// Diff is what a repair would change in one letter. Each part is a unified diff, left out if it stays as it is.
type Diff struct {
	ID      int64  `json:"id"`
	Key     string `json:"key,omitempty"`
	Value   string `json:"value,omitempty"`
	Headers string `json:"headers,omitempty"`
}

func diffOf(d retry.Diff) Diff {
	return Diff{ID: int64(d.Letter), Key: d.Key, Value: d.Value, Headers: d.Headers}
}

// Prospect is somewhere that replays would go.
type Prospect struct {
	Endpoint    string   `json:"endpoint"`
	Topic       string   `json:"topic,omitempty"`
	Count       int64    `json:"count"`
	OtherGroups []string `json:"otherGroups,omitempty" doc:"Consumer groups that would get the messages again, though they did not fail there."`
	Warnings    []string `json:"warnings,omitempty"`
}

func prospectOf(p *retry.Prospect) Prospect {
	return Prospect{Endpoint: p.Endpoint, Topic: p.Topic, Count: p.Letters, OtherGroups: p.OtherGroups, Warnings: p.Warnings()}
}
