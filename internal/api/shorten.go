package api

import (
	"unicode/utf8"

	"github.com/redrive/redrive/internal/wire"
)

func startOf(b []byte, limit int) *wire.Bytes {
	if len(b) <= limit {
		return wire.BytesOf(b)
	}
	start := wire.BytesOf(b[:cutPoint(b, limit)])
	start.Truncated = true
	return start
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:cutPoint(text, limit)] + "…"
}

// cutPoint steps back to the start of a character, so that text stays text when it is cut.
func cutPoint[T string | []byte](text T, limit int) int {
	for at := limit; at > limit-utf8.UTFMax; at-- {
		if utf8.RuneStart(text[at]) {
			return at
		}
	}
	return limit
}
