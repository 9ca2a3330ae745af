//go:build real

package e2e_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/job"
	"github.com/redrive/redrive/tests/rig"
)

func TestAJobThatIsSubmittedTwiceAndKilledMidwayLosesNothing(t *testing.T) {
	t.Parallel()
	const count = 10_000
	s := newShop(t)
	s.failNumbered(0, count)
	serve := func() *rig.Process {
		return rig.Serve(t, nil, "--kafka", s.Address, "--topics", s.dlt, "--store", s.config.Store)
	}
	submit := func(p *rig.Process) int64 {
		return p.With("Idempotency-Key", "tonight").Plan(replayAll(object{"start": true, "rate": 10_000})).ID
	}
	first := serve()
	first.AwaitCount(count)
	id := submit(first)
	rig.Eventually(t, "a batch in flight", func() bool {
		stats := first.Stats()
		return stats.Replayed > count/4 && stats.Replaying > 0 || stats.Replayed > count*3/4
	})
	first.Kill()

	second := serve()
	require.Less(t, second.Stats().Replayed, int64(count), "the kill came too late to test anything")
	require.Equal(t, id, submit(second))
	assert.Equal(t, "done: 10000 done, 0 failed, 0 skipped, 0 pending", rig.Counts(second.AwaitRest(id)))
	assert.Equal(t, api.ByState{Replayed: count}, second.Stats().ByState)
	assert.Len(t, second.Results(id, "limit=1000"), count)

	records, replayIDs := s.Records(s.orders), map[string]string{}
	assert.LessOrEqual(t, len(records), count+job.MaxBatch)
	var firsts []int
	for _, r := range records {
		if known, isRepeat := replayIDs[string(r.Value)]; isRepeat {
			assert.Equal(t, known, replayID(r))
			continue
		}
		n, _ := strconv.Atoi(string(r.Value))
		replayIDs[string(r.Value)], firsts = replayID(r), append(firsts, n)
	}
	assert.Len(t, firsts, count)
	assert.True(t, slices.IsSorted(firsts))
}
