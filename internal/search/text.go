package search

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/redrive/redrive/internal/format"
	"github.com/redrive/redrive/internal/letter"
)

// needle is text in lower case.
type needle struct {
	lower string
	bytes []byte
	// An ASCII needle can be looked for without decoding characters, and one without letters as it is.
	isASCII, hasCase bool
}

func newNeedle(text string) needle {
	lower := strings.ToLower(text)
	return needle{lower, []byte(lower), utf8.RuneCountInString(text) == len(text), lower != strings.ToUpper(text)}
}

// Wants implements store.Sieve.
func (n needle) Wants(text []byte) bool { return n.isIn(letter.AsText(text)) }

// Keeps implements store.Sieve.
func (n needle) Keeps(r letter.Record) bool {
	_, valueHasSchema := format.SchemaID(r.Value)
	_, keyHasSchema := format.SchemaID(r.Key)
	return valueHasSchema || keyHasSchema || n.isInEscapes(r.Value)
}

func (n needle) isIn(text string) bool {
	switch {
	case !n.hasCase:
		return strings.Contains(text, n.lower)
	case !n.isASCII:
		return strings.Contains(strings.ToLower(text), n.lower)
	}
	// Each piece is folded on the stack, with enough of the next that no match is cut.
	var scratch [4096]byte
	for folded := scratch[:0]; len(text) >= len(n.lower); {
		piece := text[:min(len(text), max(len(scratch), 2*len(n.lower)))]
		if folded = lowerASCII(append(folded[:0], piece...)); bytes.Contains(folded, n.bytes) {
			return true
		}
		text = text[len(piece)-len(n.lower)+1:]
	}
	return false
}

// lowerASCII works on eight bytes at a time.
func lowerASCII(text []byte) []byte {
	const each, high = 0x0101010101010101, 0x8080808080808080
	rest := text
	for ; len(rest) >= 8; rest = rest[8:] {
		word := binary.LittleEndian.Uint64(rest)
		fromA, pastZ := word&^high+(0x80-'A')*each, word&^high+(0x80-'Z'-1)*each
		binary.LittleEndian.PutUint64(rest, word|fromA&^pastZ&^word&high>>2)
	}
	for i, b := range rest {
		if b >= 'A' && b <= 'Z' {
			rest[i] += 'a' - 'A'
		}
	}
	return text
}

func (s *scanner) hasText(c *candidate) bool {
	n, stack := s.text, c.Failure().Stack
	inFailure := func(f letter.Failure) bool { return n.isIn(f.Message) || n.isIn(f.Type) || n.isIn(f.Stack) }
	inHeader := func(h letter.Header) bool { return n.isIn(h.Name) || string(h.Value) != stack && n.Wants(h.Value) }
	return n.Wants(c.Record.Key) || n.Wants(c.Record.Value) || n.isInEscapes(c.Record.Value) ||
		slices.ContainsFunc(c.Failures, inFailure) || slices.ContainsFunc(c.Record.Headers, inHeader) ||
		n.Wants(c.decode(c.Record.Value)) || n.Wants(c.decode(c.Record.Key))
}

// isInEscapes reads JSON's, since many encoders write é as \u00e9, and a person does not.
func (n needle) isInEscapes(value []byte) bool {
	if !bytes.Contains(value, []byte(`\u`)) && !bytes.Contains(value, []byte(`\/`)) {
		return false
	}
	unescaped, err := jsontext.AppendFormat(nil, value, lenientJSON)
	return err == nil && n.Wants(unescaped)
}
