package store

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/redrive/redrive/internal/letter"
)

// A part starts with a number: zero for null, then one for each of the words, then one for each length. Its bytes follow.
const firstLength = 1 + len(words)

var errPartsMissing = errors.New("parts are missing")

// A stored record is its number of headers and then parts: the key, the value, each header's name, and each one's
// value. Names that lie together compress better.
func appendRecord(to []byte, r letter.Record) []byte {
	to = appendPart(appendPart(appendNumber(to, len(r.Headers)), r.Key), r.Value)
	for _, h := range r.Headers {
		to = appendText(to, h.Name)
	}
	for _, h := range r.Headers {
		to = appendPart(to, h.Value)
	}
	return to
}

func appendNumber(to []byte, n int) []byte { return binary.AppendUvarint(to, uint64(n)) } //nolint:gosec // A count.

func appendPart(to, part []byte) []byte {
	if part == nil {
		return append(to, 0)
	}
	return appendText(to, letter.AsText(part))
}

func appendText(to []byte, text string) []byte {
	if place, isWord := placeOfWord(text); isWord {
		return append(to, 1+place)
	}
	return append(appendNumber(to, firstLength+len(text)), text...)
}

// partReader returns parts that share the stored bytes.
type partReader struct {
	rest []byte
	// words has a bit for each that it has read.
	words uint64
	err   error
}

// record reuses the memory of the headers that it is given.
func (p *partReader) record(headers []letter.Header) (r letter.Record) {
	if count := p.count(); count > 0 {
		r.Headers = slices.Grow(headers[:0], count)[:count]
	}
	r.Key, r.Value = p.part(), p.part()
	for i := range r.Headers {
		r.Headers[i] = letter.Header{Name: p.text()}
	}
	for i := range r.Headers {
		r.Headers[i].Value = p.part()
	}
	return r
}

func (p *partReader) fail() int {
	p.rest, p.err = nil, errPartsMissing
	return 0
}

func (p *partReader) number() int {
	n, width := binary.Uvarint(p.rest)
	if width <= 0 || n >= 1<<31 {
		return p.fail()
	}
	p.rest = p.rest[width:]
	return int(n)
}

// count is of things that each take a byte at least.
func (p *partReader) count() int {
	if n := p.number(); n <= len(p.rest) {
		return n
	}
	return p.fail()
}

func (p *partReader) take(length int) (part []byte) {
	if length > len(p.rest) {
		p.fail()
		return nil
	}
	part, p.rest = p.rest[:length:length], p.rest[length:]
	return part
}

func (p *partReader) next() (word string, part []byte) {
	switch n := p.number(); {
	case n == 0:
		return "", nil
	case n < firstLength:
		p.words |= 1 << (n - 1)
		return words[n-1], nil
	default:
		return "", p.take(n - firstLength)
	}
}

func (p *partReader) part() []byte {
	word, part := p.next()
	if word != "" {
		return []byte(word)
	}
	return part
}

func (p *partReader) text() string {
	word, part := p.next()
	return cmp.Or(word, letter.AsText(part))
}
