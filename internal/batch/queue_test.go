package batch

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// crowd sends 64 callers, one after another, while the work is held up.
func crowd(t *testing.T, work func([]int), call func(q *Queue[int], n int)) {
	synctest.Test(t, func(*testing.T) {
		disk := make(chan struct{})
		q := NewQueue(func(ctx context.Context, items []int) error {
			<-disk
			work(items)
			return ctx.Err()
		})
		var callers sync.WaitGroup
		for n := range 64 {
			callers.Go(func() { call(q, n) })
			synctest.Wait()
		}
		close(disk)
		callers.Wait()
	})
}

func TestCallersWhoWaitShareOneRoundEvenIfTheFirstGivesUp(t *testing.T) {
	gone, hangUp := context.WithCancel(context.Background())
	hangUp()
	sizes := make(chan int, 64)
	crowd(t, func(items []int) {
		assert.IsIncreasing(t, items)
		sizes <- len(items)
	}, func(q *Queue[int], n int) { assert.NoError(t, q.Do(gone, n)) })
	require.Len(t, sizes, 3)
	assert.ElementsMatch(t, []int{1, 1, 62}, []int{<-sizes, <-sizes, <-sizes})
}

func TestAPanicStrandsNobody(t *testing.T) {
	crowd(t, func([]int) { panic("bug") }, func(q *Queue[int], n int) {
		if n <= cap(q.turns) {
			assert.Panics(t, func() { _ = q.Do(context.Background(), n) })
		} else {
			assert.ErrorIs(t, q.Do(context.Background(), n), errPanicked)
		}
	})
}
