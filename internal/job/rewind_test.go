package job_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/job"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/store/storetest"
)

// When one primary of a cluster is restored, the ids of its letters or jobs are given out again, and the others still name them.

func (w *world) change(id letter.ID, apply func(*letter.Letter) error) {
	l, err := w.Store.Get(w.Context(), id)
	require.NoError(w, err)
	require.NoError(w, storetest.UpdateOne(w.Context(), w.Store, l, apply))
}

func (w *world) plan(spec job.Spec, ids ...letter.ID) int64 {
	j, err := w.Create(w.Context(), job.Submission{Spec: spec, IDs: ids})
	require.NoError(w, err)
	return j.ID
}

// run returns how many letters the job has done and skipped.
func (w *world) run(id int64) []int64 {
	_, err := w.Command(w.Context(), id, job.Start, retry.Actor{})
	require.NoError(w, err)
	require.NoError(w, w.Pass(w.Context()))
	return []int64{w.job(id).Done, w.job(id).Skipped}
}

func becomeAnother(l *letter.Letter) error {
	l.Mark++
	return nil
}

func TestAJobLeavesAloneALetterThatTookTheIDOfOneOfItsOwn(t *testing.T) {
	withLetters(t, 3, func(w *world) {
		replay := w.plan(job.Spec{Action: job.Replay}, 1, 2, 3)
		w.change(2, becomeAnother)
		assert.Equal(w, []int64{2, 1}, w.run(replay))
		assert.Equal(w, []letter.ID{1, 3}, w.sent)
	})
}

func TestAPurgeIsDoneOnlyWhereItsLetterIsPurged(t *testing.T) {
	withLetters(t, 3, func(w *world) {
		w.run(w.plan(job.Spec{Action: job.Drop}, 1, 2, 3))
		purge := w.plan(job.Spec{Action: job.Purge}, 1, 2, 3)
		w.change(1, func(l *letter.Letter) error { return l.Purge(1) })
		w.change(2, becomeAnother)
		assert.Equal(w, []int64{2, 1}, w.run(purge))
	})
}

func TestAnUndoLeavesWhatAnotherJobWithThatIDDropped(t *testing.T) {
	withLetters(t, 2, func(w *world) {
		drop := w.plan(job.Spec{Action: job.Drop}, 1)
		w.run(drop)
		w.change(2, func(l *letter.Letter) error { return l.Drop(letter.Action{At: 1, Job: letter.Job{ID: drop, Mark: 1}}) })
		undo := job.Spec{Action: job.Restore}
		require.NoError(w, w.SelectDropped(w.Context(), drop, &undo))
		assert.Equal(w, []int64{1, 0}, w.run(w.plan(undo)))
	})
}
