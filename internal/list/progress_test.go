package list

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
)

func TestABusySourceIsCaughtUpToEachGoalThatEveryPartitionHasPassed(t *testing.T) {
	var s SourceSurvey
	for now, step := range []struct {
		read, ends             []int64
		caughtUpTo, stillSince letter.Instant
	}{
		1: {[]int64{0, 0}, []int64{5, 5}, 0, 1},
		2: {[]int64{50, 4}, []int64{60, 5}, 0, 2},
		3: {[]int64{50, 4}, []int64{70, 5}, 0, 2},
		4: {[]int64{65, 5}, []int64{80, 5}, 1, 4},
		5: {[]int64{80, 5}, []int64{90, 5}, 4, 5},
		6: {[]int64{90, 5}, []int64{90, 5}, 6, 0},
	} {
		if now == 0 {
			continue
		}
		lag := step.ends[0] + step.ends[1] - step.read[0] - step.read[1]
		s = s.follow(queue.SourceStatus{Read: step.read, Ends: step.ends, Lag: lag}, 0, letter.Instant(now))
		assert.Equal(t, []letter.Instant{step.caughtUpTo, step.stillSince}, []letter.Instant{s.CaughtUpTo, s.StalledSince}, "at %d", now)
	}
}
