// Package wire is how the parts of a letter, and durations, look in JSON and JSON Lines: in the API, to a callback, and from a
// consumer that pushes.
package wire

import (
	"encoding/base64"
	"errors"
	"strings"
	"unicode/utf8"
)

// Bytes is a key, a value or a header's value. A nil pointer is null.
type Bytes struct {
	_         struct{} `nullable:"true"`
	Text      *string  `json:"text,omitempty"      nullable:"false" doc:"The bytes, when they are valid UTF-8."`
	Base64    *string  `json:"base64,omitempty"    nullable:"false" doc:"The bytes, when they are not."`
	Truncated bool     `json:"truncated,omitempty" readOnly:"true"  doc:"In lists only: this is just the start."`
}

// BytesOf encodes bytes.
func BytesOf(b []byte) *Bytes {
	switch {
	case b == nil:
		return nil
	case utf8.Valid(b):
		return &Bytes{Text: new(string(b))}
	default:
		return &Bytes{Base64: new(base64.StdEncoding.EncodeToString(b))}
	}
}

// Decode returns nil for null, and never for empty.
func (b *Bytes) Decode() ([]byte, error) {
	switch {
	case b == nil:
		return nil, nil
	case b.Truncated:
		return nil, errors.New("these bytes were shortened for a list; get the letter by its id")
	case (b.Text == nil) == (b.Base64 == nil):
		return nil, errors.New(`give either "text" or "base64", or null`)
	case b.Text != nil:
		return append([]byte{}, *b.Text...), nil
	default:
		return base64.RawStdEncoding.AppendDecode([]byte{}, []byte(strings.TrimRight(*b.Base64, "=\r\n")))
	}
}
