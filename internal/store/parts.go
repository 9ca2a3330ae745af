package store

import (
	"encoding/binary"
	"errors"
	"unsafe"

	"github.com/redrive/redrive/internal/letter"
)

// A stored record is its number of headers and then parts: the key, the value, each header's name, and each one's
// value. Names that lie together compress better. A part is its length plus one, or zero for null, and its bytes.

var errPartsMissing = errors.New("parts are missing")

func appendRecord(to []byte, r letter.Record) []byte {
	to = appendPart(appendPart(binary.AppendUvarint(to, uint64(len(r.Headers))), r.Key), r.Value)
	for _, h := range r.Headers {
		to = append(binary.AppendUvarint(to, uint64(len(h.Name))+1), h.Name...)
	}
	for _, h := range r.Headers {
		to = appendPart(to, h.Value)
	}
	return to
}

func appendPart(to, part []byte) []byte {
	if part == nil {
		return append(to, 0)
	}
	return append(binary.AppendUvarint(to, uint64(len(part))+1), part...)
}

// cutRecord returns a record that shares the stored bytes.
func cutRecord(stored []byte) (r letter.Record, rest []byte, err error) {
	parts := partReader{rest: stored}
	if headers := parts.length(); headers > 0 {
		r.Headers = make([]letter.Header, headers)
	}
	r.Key, r.Value = parts.next(), parts.next()
	for i := range r.Headers {
		r.Headers[i].Name = asText(parts.next())
	}
	for i := range r.Headers {
		r.Headers[i].Value = parts.next()
	}
	return r, parts.rest, parts.err
}

type partReader struct {
	rest []byte
	err  error
}

// length returns no more than one past the bytes that are left.
func (p *partReader) length() int {
	n, width := binary.Uvarint(p.rest)
	if width <= 0 || n > uint64(len(p.rest)-width+1) { //nolint:gosec // At least one.
		p.rest, p.err = nil, errPartsMissing
		return 0
	}
	p.rest = p.rest[width:]
	return int(n) //nolint:gosec // Checked above.
}

func (p *partReader) next() (part []byte) {
	if n := p.length() - 1; n >= 0 {
		part, p.rest = p.rest[:n:n], p.rest[n:]
	}
	return part
}

func asText(b []byte) string {
	return unsafe.String(unsafe.SliceData(b), len(b)) //nolint:gosec // Nothing writes to a letter's bytes.
}
