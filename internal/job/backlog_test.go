package job

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redrive/redrive/internal/store"
	"github.com/redrive/redrive/internal/store/sqlite"
	_ "github.com/redrive/redrive/tests/property"
)

func TestRunsOfAnyLengthMergeIntoOriginOrderWhoeverTakesTheNextBatch(t *testing.T) {
	repository, err := sqlite.Open(filepath.Join(t.TempDir(), "redrive.db"), 1)
	require.NoError(t, err)
	defer repository.Close()
	ctx, job := t.Context(), int64(0)
	rapid.Check(t, func(t *rapid.T) {
		job++
		var b backlog
		var want, got []member
		for _, length := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 7, chunkLength, chunkLength + 1}), 0, 4).Draw(t, "runs") {
			members, stride := make([]member, length), rapid.Int64Range(1, 99).Draw(t, "stride")
			for i := range members {
				id := int64(len(want) + i)
				members[i] = member{id*stride%101 - 1, id % 3, id, 1 + id%50}
			}
			want = append(want, members...)
			require.NoError(t, repository.Write(ctx, func(w *store.Writes) { b.addRun(w, job, members) }))
		}
		slices.SortFunc(want, member.compare)

		for m := (&merger{store: repository, job: job}); ; {
			taken, rest, err := m.take(ctx, b, rapid.IntRange(100, 900).Draw(t, "limit"), rapid.Int64Range(2000, 30_000).Draw(t, "bytes"))
			require.NoError(t, err)
			if len(taken) == 0 {
				break
			}
			sent := rapid.IntRange((len(taken)+1)/2, len(taken)).Draw(t, "sent")
			got, b = append(got, taken[:sent]...), backlog{Returned: slices.Concat(taken[sent:], rest.Returned), Runs: rest.Runs}
			if rapid.Bool().Draw(t, "restart") {
				m = &merger{store: repository, job: job}
			}
		}
		require.Equal(t, want, got)
	})
}
