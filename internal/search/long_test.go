package search_test

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/search"
	"github.com/redrive/redrive/internal/store"
	"github.com/redrive/redrive/internal/store/sqlite"
	"github.com/redrive/redrive/internal/store/storetest"
)

func TestAScanOfMoreThanOnePageMayExamineMissesNothing(t *testing.T) {
	const batches, batch = 56, 1000
	repository, err := sqlite.Open(filepath.Join(t.TempDir(), "redrive.db"), 1)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, repository.Close()) })
	for b := range batches {
		letters := make([]*letter.Letter, batch)
		for i := range letters {
			a := storetest.Arrival(b*batch + i)
			if i == 0 && (b == 0 || b == batches-1) {
				a.Record.Value = []byte("needle")
			}
			if b >= 10 && b < 13 {
				a.Record.Value = []byte("outage")
			}
			letters[i] = letter.New(a)
		}
		packed, err := store.Pack(letters)
		require.NoError(t, err)
		_, err = repository.Insert(t.Context(), packed)
		require.NoError(t, err)
	}
	for text, want := range map[string]int{"needle": 2, "outage": 3 * batch} {
		matcher, err := search.Selection{Text: text}.Compile()
		require.NoError(t, err)
		for _, oldestFirst := range []bool{false, true} {
			page, err := (&search.Searcher{Store: repository}).Page(t.Context(), matcher, store.Query{Limit: 4 * batch, OldestFirst: oldestFirst}, time.Now().Add(time.Hour))
			require.NoError(t, err)
			assert.Len(t, slices.Compact(letter.IDs(page.Letters)), want)
			assert.EqualValues(t, batches*batch, page.Examined)
		}
	}
}
