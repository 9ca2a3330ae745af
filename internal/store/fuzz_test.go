package store

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/letter"
)

func FuzzBodies(f *testing.F) {
	stored, _, err := new(encoder).body(&letter.Content{
		Record:   letter.Record{Key: []byte{}, Headers: []letter.Header{{Name: "a"}, {Name: "trace", Value: []byte("a.B")}}},
		Failures: []letter.Failure{{Stack: "a.B"}},
	})
	require.NoError(f, err)
	plain, err := decompress(nil, stored)
	require.NoError(f, err)
	f.Add(plain)
	f.Fuzz(func(t *testing.T, plain []byte) {
		if b, err := decodeBody(compress(plain, new([]byte))); err == nil {
			require.NotEmpty(t, b.content(nil).Failures)
		}
	})
}

func FuzzSharedFrames(f *testing.F) {
	f.Add("a.B\x00\n", "\tat a.\x00B.c(B.java:1)\n", "Caused by: c")
	f.Fuzz(func(t *testing.T, first, frame, last string) {
		trace := first
		for range 40 {
			trace += frame //nolint:modernize // A short one.
		}
		trace += last
		own, frames := new(traceSplitter).split(trace)
		if frames != nil {
			plain, err := decompress(nil, frames.compressed)
			require.NoError(t, err)
			own = joinTrace(own, plain)
		}
		require.Equal(t, trace, string(own))
	})
}

func FuzzCursors(f *testing.F) {
	f.Add(encodeCursor([]int64{1, 300}))
	f.Fuzz(func(t *testing.T, cursor string) {
		if seqs, err := decodeCursor(cursor, true, 2); err == nil {
			require.Len(t, seqs, 2)
			require.GreaterOrEqual(t, min(seqs[0], seqs[1]), int64(0))
		}
	})
}
