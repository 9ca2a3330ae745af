package e2e_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/tests/rig"
)

func TestACanaryThatComesBackPausesTheJob(t *testing.T) {
	t.Parallel()
	for kind, group := range map[string]string{"joined": "billing", "linked": "email"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := openShop(t)
			s.failNumbered(0, 1000)
			s.AwaitCount(1000)
			j := s.Plan(replayAll(object{"canary": 10, "start": true}))
			consumer := s.Connect(kgo.ConsumeTopics(s.orders))
			for range 10 {
				s.failAgain(s.Next(consumer), group)
			}
			j = s.AwaitJob(j.ID, "to pause", func(j api.Job) bool { return j.CameBack == 10 && j.State == "paused" })
			assert.Equal(t, "paused: 10 done, 0 failed, 0 skipped, 990 pending", rig.Counts(j))
			assert.Regexp(t, "of 10 letters tried, [0-9]+ came back", j.Why)
			assert.Len(t, s.Records(s.orders), 10)
			assert.Zero(t, *s.Groups("")[0].ReplaySuccess)

			s.Command("resume", j.ID)
			j = s.AwaitJob(j.ID, "to try a first step again", func(j api.Job) bool { return j.Done > 10 })
			assert.Equal(t, "running: 20 done, 0 failed, 0 skipped, 980 pending", rig.Counts(j))
		})
	}
}

func TestACanaryWidensStepByStep(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.failNumbered(0, 40)
	s.AwaitCount(40)
	id := s.Plan(replayAll(object{"canary": 2, "canaryWait": "300ms", "start": true})).ID
	seen := map[int64]bool{0: true}
	s.AwaitJob(id, "to end", func(j api.Job) bool {
		seen[j.Done] = true
		return j.State == "done"
	})
	assert.Equal(t, map[int64]bool{0: true, 2: true, 12: true, 40: true}, seen)
	assert.InDelta(t, 1, *s.Groups("state=replayed")[0].ReplaySuccess, 0)
}

func TestACanaryDoesNotTakeSilenceForSuccess(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.failNumbered(0, 30)
	s.AwaitCount(30)
	s.Stop()

	// This process serves and runs jobs, as the Lambda functions would with their mapping off.
	deaf := s.withoutIntake()
	id := deaf.Plan(replayAll(object{"canary": 3, "canaryWait": "1s", "start": true})).ID
	consumer := s.Connect(kgo.ConsumeTopics(s.orders))
	for range 3 {
		s.failAgain(s.Next(consumer), "billing")
	}
	j := deaf.AwaitJob(id, "to wait for intake", func(j api.Job) bool { return strings.Contains(j.Waiting, "intake to catch up with "+s.dlt) })
	assert.Equal(t, "running: 3 done, 0 failed, 0 skipped, 27 pending", rig.Counts(j))

	assert.Equal(t, "paused: 3 done, 0 failed, 0 skipped, 27 pending", rig.Counts(s.start().AwaitRest(id)))
}

func TestACanaryHearsOfAReturnWhoseLetterWasPurged(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.failNumbered(0, 3)
	s.AwaitCount(3)
	id := s.Plan(replayAll(object{"canary": 1, "start": true})).ID
	s.AwaitJob(id, "to send", func(j api.Job) bool { return j.Done == 1 })
	s.RunJob(object{"action": "purge", "ids": []int{1}})
	s.failAgain(s.Records(s.orders)[0], "billing")
	assert.Equal(t, "paused", s.AwaitRest(id).State)
	assert.Equal(t, 1, s.Get(4).Attempts)
}
