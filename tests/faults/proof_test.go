//go:build real

package faults_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/redrive/redrive/internal/job"
)

func TestTheCheckerNamesEachKindOfProblem(t *testing.T) {
	now := time.Now()
	calm, troubled := delivery{"1", 0, now.Add(-time.Hour), true, 0}, delivery{"1", 0, now, true, 0}
	replayed := kept{marks: []any{1}, inStore: 1, state: "replayed"}
	for name, c := range map[string]struct {
		outcome    outcome
		deliveries []delivery
		kept       kept
		want       []problem
	}{
		"sent once":                  {acknowledged, []delivery{calm}, replayed, nil},
		"sent twice in a fault":      {acknowledged, []delivery{troubled, troubled}, replayed, nil},
		"sent again to a new leader": {acknowledged, []delivery{calm, {"1", 0, calm.at.Add(time.Second), true, 1}}, replayed, nil},
		"sent again long after that": {acknowledged, []delivery{calm, {"1", 0, calm.at.Add(time.Minute), true, 1}}, replayed, []problem{duplicated}},
		"stored nowhere":             {acknowledged, nil, kept{}, []problem{lost}},
		"marked and never sent":      {acknowledged, nil, replayed, []problem{lost}},
		"aborted":                    {aborted, []delivery{calm}, replayed, []problem{phantom}},
		"sent with other bytes":      {acknowledged, []delivery{{replayID: "1"}}, replayed, []problem{altered}},
		"sent twice with no fault":   {acknowledged, []delivery{calm, calm}, replayed, []problem{duplicated}},
		"sent under two ids":         {acknowledged, []delivery{troubled, {"2", 0, now, true, 0}}, replayed, []problem{duplicated}},
		"sent more than a batch":     {acknowledged, slices.Repeat([]delivery{troubled}, job.MaxBatch+2), replayed, []problem{duplicated}},
		"stored twice":               {acknowledged, []delivery{calm}, kept{marks: []any{1, 2}, inStore: 2, state: "replayed"}, []problem{duplicated}},
		"left replaying":             {acknowledged, nil, kept{marks: []any{1}, inStore: 1, state: "replaying"}, []problem{stuck}},
	} {
		w := &world{kafka: &kafka{}}
		w.records = []numbered{{orders, c.outcome, c.deliveries}}
		w.windows.open("a fault")
		checker := newChecker(w, &report{problems: map[problem][]string{}})
		checker.kept[0] = c.kept
		checker.checkRecord(0)
		checker.checkSends(0)
		assert.Equal(t, c.want, slices.Sorted(maps.Keys(checker.problems)), name)
	}
}

func TestOnlyARepeatedSendGivesARuleMoreAttempts(t *testing.T) {
	for sends, want := range map[string]int{
		"1-1 1-2 1-3":                     0,
		"1-1 1-1 1-2 1-3 1-4":             1,
		"1-1 2-1 2-2 3-1 3-2":             2,
		"1-1 1-1 2-1 2-2 3-1 3-2":         0,
		"1-1 1-1 2-1 2-2 3-1 3-2 4-1 4-2": 2,
	} {
		ids := strings.Fields(sends)
		record := &numbered{origin: doomed, deliveries: make([]delivery, len(ids))}
		assert.Equal(t, want, extraReplays(record, slices.Compact(ids)), sends)
	}
}

func TestAnElectionExcusesOneBatch(t *testing.T) {
	w, now := &world{kafka: &kafka{}}, time.Now()
	w.records = slices.Repeat([]numbered{{orders, acknowledged, []delivery{{"1", 0, now, true, 0}, {"1", 0, now, true, 1}}}}, partitions*job.MaxBatch+1)
	checker := newChecker(w, &report{problems: map[problem][]string{}})
	for n := range w.records {
		checker.checkSends(n)
	}
	assert.Len(t, checker.problems[duplicated], 1)
}
