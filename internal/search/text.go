package search

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/redrive/redrive/internal/letter"
)

// needle is text in lower case.
type needle struct {
	lower []byte
	// An ASCII needle can be looked for without decoding characters, and one without letters as it is.
	isASCII, hasCase bool
}

func newNeedle(text string) needle {
	lower := strings.ToLower(text)
	return needle{[]byte(lower), utf8.RuneCountInString(lower) == len(lower), lower != strings.ToUpper(lower)}
}

var asciiLower = func() (table [256]byte) {
	for i := range table {
		if table[i] = byte(i); i >= 'A' && i <= 'Z' {
			table[i] += 'a' - 'A'
		}
	}
	return table
}()

func contains[T string | []byte](s *scanner, haystack T) bool {
	if len(haystack) < len(s.text.lower) && s.text.isASCII {
		return false
	}
	s.folded = append(s.folded[:0], haystack...)
	switch folded := s.folded; {
	case !s.text.hasCase:
	case s.text.isASCII:
		for i, b := range folded {
			folded[i] = asciiLower[b]
		}
	default:
		s.folded = bytes.ToLower(folded)
	}
	return bytes.Contains(s.folded, s.text.lower)
}

func (s *scanner) hasText(c *candidate) bool {
	inFailure := func(f letter.Failure) bool {
		return contains(s, f.Message) || contains(s, f.Type) || contains(s, f.Stack)
	}
	stack := c.Failure().Stack
	inHeader := func(h letter.Header) bool {
		return contains(s, h.Name) || string(h.Value) != stack && contains(s, h.Value)
	}
	return contains(s, c.Record.Key) || s.inValue(c.Record.Value) ||
		slices.ContainsFunc(c.Failures, inFailure) || slices.ContainsFunc(c.Record.Headers, inHeader) ||
		contains(s, c.decode(c.Record.Value)) || contains(s, c.decode(c.Record.Key))
}

// inValue also reads JSON's escapes, since many encoders write é as \u00e9, and a person does not.
func (s *scanner) inValue(value []byte) bool {
	if contains(s, value) {
		return true
	}
	if !bytes.Contains(value, []byte(`\u`)) && !bytes.Contains(value, []byte(`\/`)) {
		return false
	}
	unescaped, err := jsontext.AppendFormat(nil, value, lenientJSON)
	return err == nil && contains(s, unescaped)
}
