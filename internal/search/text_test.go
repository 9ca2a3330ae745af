package search

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/redrive/redrive/tests/property"
)

func TestTextIsFoundInAnyCaseAndAtAnyPlace(t *testing.T) {
	letters := rapid.SampledFrom([]rune("aAzZ@[`{\x00éÉÁ"))
	rapid.Check(t, func(t *rapid.T) {
		wanted := rapid.StringOfN(letters, 1, 3, -1).Draw(t, "wanted")
		text := strings.Repeat("-", rapid.SampledFrom([]int{0, 4080}).Draw(t, "before")) + rapid.StringOfN(letters, 0, 40, -1).Draw(t, "text")
		require.Equal(t, strings.Contains(strings.ToLower(text), strings.ToLower(wanted)), newNeedle(wanted).isIn(text))
	})
	for _, word := range []string{"İstanbul", "ẞ", "東京"} {
		require.True(t, newNeedle(word).isIn("in "+word), word)
	}
}
