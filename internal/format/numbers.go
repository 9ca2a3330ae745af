package format

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/redrive/redrive/internal/letter"
)

// BinaryNumber reads a header of 4 or 8 bytes as Java writes an int or a long. It does so where the
// bytes are no text, and where a framework is known to write a number, whose bytes may look like text by chance.
func BinaryNumber(h letter.Header) (n int64, isNumber bool) {
	switch len(h.Value) {
	case 4:
		n = int64(int32(binary.BigEndian.Uint32(h.Value))) //nolint:gosec // Java's numbers have signs.
	case 8:
		n = int64(binary.BigEndian.Uint64(h.Value)) //nolint:gosec // As above.
	default:
		return 0, false
	}
	isText := utf8.Valid(h.Value) && !strings.ContainsFunc(string(h.Value), func(c rune) bool { return unicode.IsControl(c) && !unicode.IsSpace(c) })
	return n, !isText || slices.ContainsFunc(builtin, func(f Format) bool { return f.BinaryNumbers && (h.Name == f.Partition || h.Name == f.Offset) })
}
