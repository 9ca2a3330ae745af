package patch_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redrive/redrive/internal/patch"
)

func diff(before, after string) string { return patch.Diff([]byte(before), []byte(after)) }

func TestDiff(t *testing.T) {
	assert.Empty(t, diff("a", "a"))
	assert.Equal(t, "@@ -1,4 +1,4 @@\n {\n   \"id\": 9007199254740993,\n-  \"amt\": 1.10\n+  \"amt\": 1.1\n }\n",
		diff(`{"id":9007199254740993,"amt":1.10}`, `{"id":9007199254740993,"amt":1.1}`))
	assert.Equal(t, "@@ -1,1 +1,1 @@\n-[1]\n+[ 1]\n", diff("[1]\n", "[ 1]\n"))
	assert.Equal(t, "@@ -0,0 +1,1 @@\n+a\n\\ No newline at end of file\n", diff("", "a"))
	assert.Equal(t, "@@ -3,7 +3,7 @@\n 3\n 4\n 5\n-6\n+x\n 7\n 8\n 9\n", diff("1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n", "1\n2\n3\n4\n5\nx\n7\n8\n9\n10\n"))
	assert.Contains(t, diff("\x00\x01", "\x00\x02"), "+00000000  00 02")
}

func TestALongDiffIsCut(t *testing.T) {
	got := diff(strings.Repeat("a\n", 50_000), strings.Repeat("b\n", 50_000))
	assert.Less(t, len(got), 17<<10)
	assert.True(t, strings.HasSuffix(got, "the rest of the diff is cut\n"))
}

func TestChangesFarApartAllShow(t *testing.T) {
	var middle strings.Builder
	for i := range 50_000 {
		fmt.Fprintln(&middle, i)
	}
	assert.Equal(t, "@@ -1,3 +1,4 @@\n+first\n 0\n 1\n 2\n@@ -49998,4 +49999,3 @@\n 49997\n 49998\n 49999\n-last\n",
		diff(middle.String()+"last\n", "first\n"+middle.String()))
}

func TestALongLineShowsWhereItDiffers(t *testing.T) {
	padding := strings.Repeat("€", 100_000)
	got := diff(padding+"old"+padding, padding+"new"+padding)
	assert.Regexp(t, `(?m)^-\[… \d+ bytes cut …\]€+old€+\[`, got)
	assert.Regexp(t, `(?m)^\+\[… \d+ bytes cut …\]€+new€+\[`, got)
}

func TestDeepNestingIsNotIndented(t *testing.T) {
	nest := func(last string) string {
		return strings.Repeat("[", 9000) + strings.Repeat("1,", 100_000) + last + strings.Repeat("]", 9000)
	}
	assert.Contains(t, diff(nest("2"), nest("3")), "1,3]")
}

func TestEveryDifferenceShows(t *testing.T) {
	piece := rapid.SampledFrom([]string{"\n", "\n", "1", " ", "[", "]", "é", "\r", "\uFEFF", "\xff"})
	text := rapid.Map(rapid.SliceOf(piece), func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(t *rapid.T) {
		start, end, a, b := text.Draw(t, "start"), text.Draw(t, "end"), text.Draw(t, "a"), text.Draw(t, "b")
		got := diff(start+a+end, start+b+end)
		require.Equal(t, a != b, strings.Contains(got, "\n-") || strings.Contains(got, "\n+"))
		require.True(t, utf8.ValidString(got))
	})
}

func BenchmarkDiff(b *testing.B) {
	value := order(10 << 20)
	for name, pair := range map[string][2][]byte{
		"one change":     {value, bytes.Replace(value, []byte("new"), []byte("old"), 1)},
		"many changes":   {value, bytes.ReplaceAll(value, []byte("19.90"), []byte("20"))},
		"shifted binary": {value, append([]byte{0}, value...)},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				patch.Diff(pair[0], pair[1])
			}
		})
	}
}
