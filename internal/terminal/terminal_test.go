package terminal_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"

	"github.com/mattn/go-runewidth"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redrive/redrive/internal/terminal"
	_ "github.com/redrive/redrive/tests/property"
)

func TestNoTextControlsATerminal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) + rapid.String().Draw(t, "text")
		var written strings.Builder
		out := &terminal.Output{Writer: &written, Width: 40}
		out.Line(text, terminal.Red.Of(text))
		out.Block(text, nil)
		out.Bytes([]byte(text))
		out.Facts(text, text)
		out.Table([]string{"A", "B"}, [][]any{{1, text}})
		out.JSON(text)
		assert.False(t, strings.ContainsFunc(written.String(), func(c rune) bool {
			return unicode.IsControl(c) && c != '\n' && c != '\t' || unicode.Is(unicode.Bidi_Control, c)
		}), "%q", written.String())

		written.Reset()
		var back string
		out.JSON(strings.ToValidUTF8(text, ""))
		require.NoError(t, json.Unmarshal([]byte(written.String()), &back))
		assert.Equal(t, strings.ToValidUTF8(text, ""), back)
	})
}

func TestATableIsAlignedAndFits(t *testing.T) {
	var written strings.Builder
	out := &terminal.Output{Writer: &written, Width: 30}
	out.Table([]string{">ID", "KEY", "CAUSE"}, [][]any{{7, "注文", strings.Repeat("x", 100)}, {1234, "a\nb", "short"}})
	assert.Equal(t, "  ID  KEY   CAUSE\n   7  注文  xxxxxxxxxxxxxxxxx…\n1234  a\\nb  short\n", written.String())
	assert.Equal(t, 30, runewidth.StringWidth(strings.Split(written.String(), "\n")[1]))
}

func TestABarIsDrawnOnlyOnATerminal(t *testing.T) {
	var written strings.Builder
	progress := (&terminal.Output{Writer: &written}).Progress()
	for done, note := range []string{"", "waiting", "waiting"} {
		progress.Show(int64(done), 3, "some", note)
	}
	progress.End()
	assert.Equal(t, "some; waiting\n", written.String())
}
