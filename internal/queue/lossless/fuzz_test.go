package lossless

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzPackedHeaders(f *testing.F) {
	f.Add([]byte("\x02\x02a\x01"))
	f.Fuzz(func(t *testing.T, packed []byte) {
		headers, _ := unpackHeaders(packed, 1)
		require.LessOrEqual(t, len(headers), len(packed))
	})
}
