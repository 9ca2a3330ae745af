package redis

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/store"
)

func FuzzStampsAndCells(f *testing.F) {
	f.Add("0123456789000000ff\x01\x02head")
	f.Fuzz(func(t *testing.T, stored string) {
		if posting, err := postingOf(stored); err == nil {
			require.Len(t, posting.Seqs, len(stored)-cellLength)
		}
		var row store.Row
		readHead(&row, []byte(stored))
		require.Contains(t, []int{0, len(stored) - stampLength}, len(row.Head))
	})
}
