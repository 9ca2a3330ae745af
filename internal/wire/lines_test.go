package wire_test

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"

	"github.com/redrive/redrive/internal/wire"
)

func TestOnlyWholeLinesAreRead(t *testing.T) {
	read := func(end io.Reader) (all []string, err error) {
		lines := wire.Lines(iotest.OneByteReader(io.MultiReader(strings.NewReader("one\r\n\ntwo\nthr"), end)), 100)
		for lines.Scan() {
			all = append(all, lines.Text())
		}
		return all, lines.Err()
	}
	all, err := read(strings.NewReader("ee"))
	assert.Equal(t, []any{[]string{"one", "", "two", "three"}, nil}, []any{all, err})
	all, err = read(iotest.ErrReader(io.ErrClosedPipe))
	assert.Equal(t, []any{[]string{"one", "", "two"}, io.ErrClosedPipe}, []any{all, err})
}
