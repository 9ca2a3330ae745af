package format

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/redrive/redrive/internal/letter"
)

// Reading is what a dead letter says about itself.
type Reading struct {
	// Record is the one that was read, with a key or value put back if the framework had moved it.
	Record  letter.Record
	Format  string
	Origin  letter.Origin
	Failure letter.Failure
	// Problem names the first header that could not be understood.
	Problem string
	// Altered means that the problem is with the record's bytes.
	Altered bool
}

func (r *Reading) readOrigin(f *Format) {
	h := newestHop(r.Record.Headers, f.Topic, f.newestFirst)
	r.Origin.Topic = r.name(h, f.Topic)
	r.Origin.Service = r.name(h, f.Service)
	r.Origin.Partition = int32(r.number(h, f.Partition, f.BinaryNumbers, 32)) //nolint:gosec // Read as 32 bits.
	r.Origin.Offset = r.number(h, f.Offset, f.BinaryNumbers, 64)
}

func (r *Reading) readFailure(f *Format) {
	for _, names := range f.Failures {
		h := newestHop(r.Record.Headers, names.Type, f.newestFirst)
		text := func(name string) string { return letter.AsText(h.value(name)) }
		r.Failure = letter.Failure{
			Type: cmp.Or(text(names.CauseType), text(names.Type)), Message: cmp.Or(text(names.CauseMessage), text(names.Message)), Stack: text(names.Stack),
		}
		if r.Failure != (letter.Failure{}) {
			return
		}
	}
}

func (r *Reading) name(h hop, header string) string {
	value := h.value(header)
	if len(value) > letter.MaxNameLength || !utf8.Valid(value) {
		r.note("header %s is not a name of at most %d bytes of UTF-8", header, letter.MaxNameLength)
		return ""
	}
	return string(value)
}

// number takes the encoding from the format and never from the length: the text 1234 is four bytes too.
func (r *Reading) number(h hop, header string, isBinary bool, bits int) int64 {
	value := h.value(header)
	if value == nil {
		return letter.Unknown
	}
	if !isBinary {
		n, err := strconv.ParseInt(string(value), 10, bits)
		if err != nil {
			r.note("header %s is not a decimal number", header)
			return letter.Unknown
		}
		return max(n, letter.Unknown)
	}
	if len(value) != bits/8 {
		r.note("header %s has %d bytes, not %d", header, len(value), bits/8)
		return letter.Unknown
	}
	if value[0] >= 0x80 {
		return letter.Unknown
	}
	var padded [8]byte
	copy(padded[8-len(value):], value)
	return int64(binary.BigEndian.Uint64(padded[:])) //nolint:gosec // The sign bit is clear.
}

func (r *Reading) note(problem string, args ...any) {
	r.Problem = cmp.Or(r.Problem, fmt.Sprintf(problem, args...))
}

// hop is the headers that one failure added.
type hop struct {
	headers     []letter.Header
	newestFirst bool
}

// newestHop leaves out earlier failures, so that a header which the newest one omitted is not
// taken from them. Each failure starts with the anchor.
func newestHop(headers []letter.Header, anchor string, newestFirst bool) hop {
	seen := 0
	newest := headers
	for i, h := range headers {
		if h.Name != anchor || anchor == "" {
			continue
		}
		if seen++; seen == 1 {
			continue
		}
		if newestFirst {
			return hop{headers[:i], true}
		}
		newest = headers[i:]
	}
	return hop{newest, newestFirst}
}

func (h hop) value(name string) []byte {
	if name == "" {
		return nil
	}
	if !h.newestFirst {
		value, _ := letter.Record{Headers: h.headers}.LastHeader(name)
		return value
	}
	if i := slices.IndexFunc(h.headers, func(header letter.Header) bool { return header.Name == name }); i >= 0 {
		return h.headers[i].Value
	}
	return nil
}
