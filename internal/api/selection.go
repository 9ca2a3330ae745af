package api

import (
	"encoding/json"
	"fmt"
	"net/url"

	"github.com/danielgtaylor/huma/v2"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/search"
	"github.com/redrive/redrive/internal/wire"
)

// Filters are the parts of a selection that are the same in a URL and in a body.
type Filters struct {
	State    string `query:"state"    json:"state,omitempty"    enum:"open,replaying,replayed,dropped,all" doc:"Open if it is left out."`
	Endpoint string `query:"endpoint" json:"endpoint,omitempty" minLength:"1" maxLength:"1024" doc:"The endpoint of the source or of the origin."`
	Source   string `query:"source"   json:"source,omitempty"   minLength:"1" maxLength:"1024" doc:"The dead-letter topic."`
	Topic    string `query:"topic"    json:"topic,omitempty"    minLength:"1" maxLength:"1024" doc:"The origin topic."`
	Service  string `query:"service"  json:"service,omitempty"  minLength:"1" maxLength:"1024"`
	Group    string `query:"group"    json:"group,omitempty"    minLength:"1" maxLength:"1024"`
	Since    Time   `query:"since"    json:"since,omitzero"     doc:"Failed at or after this time."`
	Until    Time   `query:"until"    json:"until,omitzero"     doc:"Failed before this time."`
	Q        string `query:"q"        json:"q,omitempty"        minLength:"1" maxLength:"1024" doc:"Text in the key, the value, the headers or a failure, in any letter case."`
	Where    string `query:"where"    json:"where,omitempty"    minLength:"1" maxLength:"8192" doc:"A CEL expression, such as value.amount > 100."`
}

func (f *Filters) withKey(key []byte) search.Selection {
	return search.Selection{Text: f.Q, Where: f.Where, Selection: letter.Selection{
		State: letter.State(f.State), Endpoint: f.Endpoint, Source: f.Source, Topic: f.Topic, Service: f.Service, Group: f.Group,
		Key: key, Since: f.Since.instant, Until: f.Until.instant,
	}}
}

// SelectionQuery is a selection in a URL.
type SelectionQuery struct {
	Filters
	Key string `query:"key" doc:"The exact key. Percent-encode bytes that are not text."`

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

func (q *SelectionQuery) compile() (*search.Matcher, error) {
	var key []byte
	if q.hasKey {
		key = append([]byte{}, q.Key...)
	}
	return q.withKey(key).Compile()
}

// Selection is a selection in a body.
type Selection struct {
	Filters
	Key *Key `json:"key,omitempty"`
}

// UnmarshalJSON refuses a null, which a script's unset variable gives, and which would select more than was meant.
func (s *Selection) UnmarshalJSON(data []byte) error {
	var fields map[string]json.RawMessage
	if err := decodeJSON(data, &fields); err != nil {
		return err
	}
	for name, value := range fields {
		if string(value) == "null" {
			return fmt.Errorf("%s is null; give a value or leave it out", name)
		}
	}
	type plain Selection
	return decodeJSON(data, (*plain)(s))
}

func (s *Selection) selection() *search.Selection {
	if s == nil {
		return nil
	}
	return new(s.withKey(s.Key.bytes()))
}

func selectionOf(s *search.Selection) *Selection {
	if s == nil {
		return nil
	}
	return &Selection{Key: keyOf(s.Key), Filters: Filters{
		State: string(s.State), Endpoint: s.Endpoint, Source: s.Source, Topic: s.Topic, Service: s.Service, Group: s.Group,
		Since: Time{s.Since}, Until: Time{s.Until}, Q: s.Text, Where: s.Where,
	}}
}

// Key is a record's key in a request: text, or bytes as in a letter.
type Key []byte

func keyOf(key []byte) *Key {
	if key == nil {
		return nil
	}
	return new(Key(key))
}

func (k *Key) bytes() []byte {
	if k == nil {
		return nil
	}
	return *k
}

// Schema implements huma.SchemaProvider.
func (*Key) Schema(huma.Registry) *huma.Schema {
	text := func() *huma.Schema { return &huma.Schema{Type: huma.TypeString} }
	return &huma.Schema{Description: "A key: text, or bytes as in a letter.", OneOf: []*huma.Schema{text(), {
		Type: huma.TypeObject, AdditionalProperties: false, Properties: map[string]*huma.Schema{"text": text(), "base64": text()},
	}}}
}

// UnmarshalJSON implements json.Unmarshaler.
func (k *Key) UnmarshalJSON(data []byte) (err error) {
	var encoded wire.Bytes
	if data[0] == '"' {
		err = decodeJSON(data, &encoded.Text)
	} else {
		err = decodeJSON(data, &encoded)
	}
	if err == nil {
		*k, err = encoded.Decode()
	}
	return err
}

// MarshalJSON implements json.Marshaler.
func (k *Key) MarshalJSON() ([]byte, error) { return json.Marshal(wire.BytesOf(*k)) }
