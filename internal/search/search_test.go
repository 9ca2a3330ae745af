package search_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/search"
	"github.com/redrive/redrive/internal/store"
	"github.com/redrive/redrive/internal/store/sqlite"
	"github.com/redrive/redrive/internal/store/storetest"
	_ "github.com/redrive/redrive/tests/property"
)

func TestAScanThatKeepsRunningOutOfTimeFindsEachMatchOnce(t *testing.T) {
	const count = 90
	repository, err := sqlite.Open(filepath.Join(t.TempDir(), "redrive.db"), 4)
	require.NoError(t, err)
	defer repository.Close()
	letters := make([]*letter.Letter, count)
	for n := range letters {
		letters[n] = letter.New(storetest.Arrival(n))
	}
	packed, err := store.Pack(letters)
	require.NoError(t, err)
	ctx, searcher := t.Context(), &search.Searcher{Store: repository}
	_, err = repository.Insert(ctx, packed)
	require.NoError(t, err)

	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`VALUE-[0-9]?`).Draw(t, "text")
		var want, got []letter.ID
		for _, l := range letters {
			if strings.Contains(string(l.Record.Value), strings.ToLower(text)) {
				want = append(want, l.ID)
			}
		}
		matcher, err := search.Selection{Text: text}.Compile()
		require.NoError(t, err)
		query := store.Query{Limit: rapid.IntRange(5, 50).Draw(t, "limit"), OldestFirst: rapid.Bool().Draw(t, "oldest first")}
		var progress search.Progress
		for {
			page, err := searcher.Page(ctx, matcher, query, time.Now().Add(rapid.SampledFrom([]time.Duration{-1, -1, time.Hour}).Draw(t, "time")))
			require.NoError(t, err)
			require.Positive(t, page.Examined)
			progress.Add(page.Progress)
			if got, query.Cursor = append(got, letter.IDs(page.Letters)...), page.Next; page.Next == "" {
				break
			}
		}
		require.ElementsMatch(t, want, got)
		require.EqualValues(t, count, progress.Examined)
	})
}
