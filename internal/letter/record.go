package letter

import (
	"bytes"
	"slices"
	"unsafe"
)

// Record is a message as a broker carries it. A nil slice is null, which differs from empty.
type Record struct {
	Key     []byte   `cbor:"1,keyasint" json:"key"`
	Value   []byte   `cbor:"2,keyasint" json:"value"`
	Headers []Header `cbor:"3,keyasint" json:"headers,omitzero"`
}

// Header is one entry of an ordered list in which names may repeat.
type Header struct {
	Name  string `cbor:"1,keyasint" json:"name"`
	Value []byte `cbor:"2,keyasint" json:"value"`
	// Type is the broker's own name for the value's type, where it has types and this is not plain text.
	Type string `cbor:"3,keyasint,omitempty" json:"type,omitzero"`
}

// LastHeader returns the value of the last header with the name.
func (r Record) LastHeader(name string) (value []byte, found bool) {
	for _, h := range slices.Backward(r.Headers) {
		if h.Name == name {
			return h.Value, true
		}
	}
	return nil, false
}

// Size is the number of bytes in the key, the value and the headers.
func (r Record) Size() int {
	size := len(r.Key) + len(r.Value)
	for _, h := range r.Headers {
		size += len(h.Name) + len(h.Value)
	}
	return size
}

// Equal reports whether two records are the same in every byte, null and position.
func (r Record) Equal(other Record) bool {
	return SameBytes(r.Key, other.Key) && SameBytes(r.Value, other.Value) &&
		slices.EqualFunc(r.Headers, other.Headers, func(a, b Header) bool {
			return a.Name == b.Name && a.Type == b.Type && SameBytes(a.Value, b.Value)
		})
}

// SameBytes tells null from empty.
func SameBytes(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

// AsText shares a part's bytes, which nothing writes to.
func AsText(part []byte) string {
	return unsafe.String(unsafe.SliceData(part), len(part)) //nolint:gosec // See above.
}
