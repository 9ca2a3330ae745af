package search_test

import (
	"path/filepath"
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
			letters[i] = letter.New(a)
		}
		packed, err := store.Pack(letters)
		require.NoError(t, err)
		_, err = repository.Insert(t.Context(), packed)
		require.NoError(t, err)
	}
	matcher, err := search.Selection{Text: "needle"}.Compile()
	require.NoError(t, err)
	for _, oldestFirst := range []bool{false, true} {
		page, err := (&search.Searcher{Store: repository}).Page(t.Context(), matcher, store.Query{Limit: 10, OldestFirst: oldestFirst}, time.Now().Add(time.Hour))
		require.NoError(t, err)
		assert.ElementsMatch(t, []letter.ID{1, (batches-1)*batch + 1}, letter.IDs(page.Letters))
		assert.EqualValues(t, batches*batch, page.Examined)
	}
}
