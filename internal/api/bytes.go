package api

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
)

// Bytes is a key, a value or a header's value in JSON. A nil pointer is null.
type Bytes struct {
	_         struct{} `nullable:"true"`
	Text      *string  `json:"text,omitempty"      nullable:"false" doc:"The bytes, when they are valid UTF-8."`
	Base64    *string  `json:"base64,omitempty"    nullable:"false" doc:"The bytes, when they are not."`
	Truncated bool     `json:"truncated,omitempty" readOnly:"true"  doc:"In lists only: this is just the start."`
}

func bytesOf(b []byte) *Bytes {
	switch {
	case b == nil:
		return nil
	case utf8.Valid(b):
		return &Bytes{Text: new(string(b))}
	default:
		return &Bytes{Base64: new(base64.StdEncoding.EncodeToString(b))}
	}
}

func startOf(b []byte, limit int) *Bytes {
	if len(b) <= limit {
		return bytesOf(b)
	}
	start := bytesOf(b[:cutPoint(b, limit)])
	start.Truncated = true
	return start
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:cutPoint(text, limit)] + "…"
}

// cutPoint steps back to the start of a character, so that text stays text when it is cut.
func cutPoint[T string | []byte](text T, limit int) int {
	for at := limit; at > limit-utf8.UTFMax; at-- {
		if utf8.RuneStart(text[at]) {
			return at
		}
	}
	return limit
}

func (b *Bytes) decode(location string) ([]byte, error) {
	var err error
	switch {
	case b == nil:
		return nil, nil
	case b.Truncated:
		err = errors.New("these bytes were shortened for a list; get the letter by its id")
	case (b.Text == nil) == (b.Base64 == nil):
		err = errors.New(`give either "text" or "base64", or null`)
	case b.Text != nil:
		return append([]byte{}, *b.Text...), nil
	default:
		var decoded []byte
		if decoded, err = base64.RawStdEncoding.AppendDecode([]byte{}, []byte(strings.TrimRight(*b.Base64, "=\r\n"))); err == nil {
			return decoded, nil
		}
	}
	return nil, invalid(location, err.Error())
}

func invalid(location, message string) error {
	return huma.Error422UnprocessableEntity(fmt.Sprintf("%s: %s", location, message), &huma.ErrorDetail{Location: location, Message: message})
}
