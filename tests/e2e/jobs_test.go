package e2e_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/functions/service"
	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/tests/rig"
)

func replayAll(more object) object {
	body := object{"action": "replay", "select": object{}}
	maps.Copy(body, more)
	return body
}

// failNumbered dead-letters records whose keys, values and origin offsets are their numbers.
func (s *shop) failNumbered(from, count int) {
	records := make([]*kgo.Record, count)
	for i := range records {
		f := s.failure()
		f.Offset = int64(from + i)
		records[i] = &kgo.Record{Key: fmt.Append(nil, from+i), Value: fmt.Append(nil, from+i), Headers: f.Headers()}
	}
	s.Produce(s.dlt, records...)
}

func values(records []*kgo.Record) (all []string) {
	for _, r := range records {
		all = append(all, string(r.Value))
	}
	return all
}

func TestAJobSendsExactlyWhatWasPreviewedAndOnlyOnce(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.failNumbered(0, 50)
	s.AwaitCount(50)
	j := s.Plan(replayAll(object{"rate": 100, "reason": "fixed in 1.2"}))
	assert.Equal(t, "planned: 0 done, 0 failed, 0 skipped, 50 pending", rig.Counts(j))
	assert.Equal(t, []api.Prospect{{Endpoint: "default", Topic: s.orders, Count: 50}}, j.Preview.Destinations)
	s.failNumbered(50, 5)
	s.AwaitCount(55)
	assert.Empty(t, s.Records(s.orders))

	s.Command("start", j.ID)
	consumer := s.Connect(kgo.ConsumeTopics(s.orders))
	for range 50 {
		s.failAgain(s.Next(consumer), "billing")
	}
	j = s.AwaitJob(j.ID, "to hear of every return", func(j api.Job) bool { return j.CameBack == 50 && j.State == "done" })
	assert.Equal(t, "done: 50 done, 0 failed, 0 skipped, 0 pending", rig.Counts(j))
	assert.GreaterOrEqual(t, j.EndedAt.Sub(j.StartedAt), 350*time.Millisecond, "the last ten of 50 wait for 40 at 100 a second")
	assert.Len(t, s.Records(s.orders), 50)
	for i, l := range s.List("") {
		assert.Equal(t, map[bool]int{true: 1}[i < 50], l.Replays)
	}
	assert.Equal(t, []any{j.ID, "fixed in 1.2"}, []any{s.Get(1).History[1].Job, s.Get(1).History[1].Reason})
	assert.Equal(t, "done", s.Command("start", j.ID).State, "starting again does nothing")
}

func TestAJobSendsTheLettersOfAKeyInOriginOrder(t *testing.T) {
	t.Parallel()
	const count = 3000
	s := newShop(t)
	s.config.Store += "&shards=4"
	var records []*kgo.Record
	for _, offset := range rand.New(rand.NewPCG(1, 2)).Perm(count) {
		f := s.failure()
		f.Partition, f.Offset = int32(offset%3), int64(offset)
		records = append(records, &kgo.Record{Partition: int32(len(records) % 3), Key: fmt.Append(nil, offset%30), Value: fmt.Append(nil, offset), Headers: f.Headers()})
	}
	s.Produce(s.dlt, records...)
	s.start().AwaitCount(count)
	assert.Equal(t, "done: 3000 done, 0 failed, 0 skipped, 0 pending", rig.Counts(s.RunJob(replayAll(nil))))

	byKey := map[string][]int{}
	for _, r := range s.Records(s.orders) {
		offset, _ := strconv.Atoi(string(r.Value))
		require.EqualValues(t, offset%3, r.Partition)
		byKey[string(r.Key)] = append(byKey[string(r.Key)], offset)
	}
	require.Len(t, byKey, 30)
	for _, offsets := range byKey {
		assert.True(t, slices.IsSorted(offsets) && len(offsets) == count/30, "%v", offsets)
	}
}

func TestAPreviewNamesTheOtherGroupsAndAPartitionThatIsGone(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	for _, group := range []string{"billing", "email"} {
		var offsets kadm.Offsets
		offsets.AddOffset(s.orders, 0, 0, -1)
		require.NoError(t, s.Admin.CommitAllOffsets(t.Context(), s.Prefix+group, offsets))
	}
	f := s.failure()
	f.Group, f.Partition = s.Prefix+"billing", 7
	s.Produce(s.dlt, &kgo.Record{Key: []byte("k"), Headers: f.Headers()})
	s.start().AwaitCount(1)
	j := s.Plan(replayAll(nil))
	to := j.Preview.Destinations[0]
	assert.Equal(t, []string{s.Prefix + "email"}, to.OtherGroups)
	assert.Contains(t, strings.Join(to.Warnings, "\n"), "the topic now has 3 partitions")
	assert.Equal(t, &to, rig.Call[api.ReplayPreview](s.Client, http.StatusOK, rig.Action("preview", 1), nil).Destination)
	assert.EqualValues(t, 1, s.Finish(j.ID).Done)
	assert.EqualValues(t, kgo.StickyKeyPartitioner(nil).ForTopic("").Partition(&kgo.Record{Key: []byte("k")}, 3), s.Records(s.orders)[0].Partition)

	s.Stop()
	own := s.Topic("orders.billing", 1)
	s.config.Routes = []service.Route{{Service: []string{"*billing"}, To: service.Destination{Topic: own}}}
	j = s.start().RunJob(object{"action": "replay", "ids": []int{1}, "force": true})
	assert.Equal(t, []api.Prospect{{Endpoint: "default", Topic: own, Count: 1}}, j.Preview.Destinations)
	assert.Len(t, s.Records(own), 1)
	assert.Len(t, s.Records(s.orders), 1, "email gets nothing more")
}

func TestOneJobSendsEachLetterToItsOwnOrigin(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	a, b, all := s.Topic("a", 1), s.Topic("b", 1), s.Topic("dlq-all", 1)
	s.config.Topics = []string{all}
	s.Produce(all, &kgo.Record{Value: []byte("spring"), Headers: headers("kafka_dlt-original-topic=" + a)},
		&kgo.Record{Value: []byte("stream"), Headers: headers("x-original-topic="+b, "x-exception-message=no")}, text("", "nowhere"))
	s.start().AwaitCount(3)
	j := s.Plan(replayAll(nil))
	require.Len(t, j.Preview.CannotGo, 1)
	assert.Contains(t, j.Preview.CannotGo[0].Reason, "no destination")
	assert.Equal(t, "done: 2 done, 0 failed, 1 skipped, 0 pending", rig.Counts(s.Finish(j.ID)))
	assert.Equal(t, []string{"spring", "stream"}, values(append(s.Records(a), s.Records(b)...)))
	assert.Equal(t, []api.JobResult{{ID: 3, Outcome: "skipped", Reason: j.Preview.CannotGo[0].Reason}}, s.Results(j.ID, "outcome=skipped"))
}

func TestALetterThatCannotBeSentStopsNoOtherAndNoLaterJob(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	small, gone := s.Topic("small", 1, "max.message.bytes", "10000"), s.Prefix+"deleted"
	push := func(topic string, size int) {
		s.Push(object{"origin": object{"topic": topic}, "key": object{"text": "k"}, "value": object{"text": strings.Repeat("x", size)}})
	}
	for _, topic := range []string{small, gone, small} {
		push(topic, 1)
	}
	j := s.Plan(replayAll(nil))
	assert.Contains(t, j.Preview.CannotGo[0].Reason, "does not exist")
	assert.Equal(t, "done: 2 done, 1 failed, 0 skipped, 0 pending", rig.Counts(s.Finish(j.ID)))
	assert.Contains(t, s.Results(j.ID, "")[1].Reason, "does not exist")
	assert.Equal(t, "open", s.Get(2).State)
	assert.Contains(t, s.Get(2).History[1].Error, "does not exist")
	assert.False(t, s.Exists(gone))

	for _, size := range []int{2, 9980, 3} {
		push(small, size)
	}
	j = s.RunJob(object{"action": "replay", "select": object{"topic": small}})
	assert.Equal(t, "done: 2 done, 1 failed, 0 skipped, 0 pending", rig.Counts(j))
	assert.Equal(t, []string{"x", "x", "xx", "xxx"}, values(s.Records(small)))
	assert.Contains(t, s.Results(j.ID, "outcome=failed")[0].Reason, "too large")
	assert.Len(t, rig.Raw(s.Get(5).Value), 9980)
}

func TestAJobCanBePausedResumedAndCancelled(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.failNumbered(0, 400)
	s.AwaitCount(400)
	j := s.Plan(replayAll(object{"rate": 10}))
	s.Refused(http.StatusConflict, "the job is planned, so it cannot pause", rig.JobCommand("pause", j.ID), nil)
	s.Command("start", j.ID)
	s.AwaitJob(j.ID, "to send", func(j api.Job) bool { return j.Done > 0 })
	assert.Equal(t, "paused by request: lunch", rig.Call[api.Job](s.Client, http.StatusOK, rig.JobCommand("pause", j.ID), object{"reason": "lunch"}).Why)
	// A restart shows that the batch in flight has ended, and that the pause lasts.
	s.Stop()
	paused := s.start().Job(j.ID)
	s.RunJob(object{"action": "drop", "ids": []int{400}})
	assert.Len(t, s.Records(s.orders), int(paused.Done))
	assert.Equal(t, rig.Counts(paused), rig.Counts(s.Job(j.ID)))

	s.Command("resume", j.ID)
	s.AwaitJob(j.ID, "to go on", func(j api.Job) bool { return j.Done > paused.Done })
	s.Command("cancel", j.ID)
	s.Stop()
	j = s.start().Job(j.ID)
	s.Refused(http.StatusConflict, "the job is cancelled", rig.JobCommand("resume", j.ID), nil)
	assert.Len(t, s.Records(s.orders), int(j.Done))
	results := s.Results(j.ID, "limit=7")
	require.Len(t, results, 400)
	for i, result := range results {
		assert.Equal(t, api.JobResult{ID: int64(i + 1), Outcome: map[bool]string{true: "done", false: "pending"}[int64(i) < j.Done]}, result)
	}
}

func TestAJobWaitsOutAnOutageAndKeepsTheOrder(t *testing.T) {
	t.Parallel()
	callback := rig.NewReceiver(t)
	var up atomic.Bool
	callback.Answer(func(w http.ResponseWriter, _ *http.Request) {
		if !up.Load() && len(callback.Requests()) > 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	s := newShop(t)
	s.config.Endpoints.HTTP = []service.HTTPEndpoint{{Name: "callback", URL: callback.URL}}
	s.failNumbered(0, 3)
	s.start().AwaitCount(3)
	j := s.RunJob(replayAll(object{"to": object{"endpoint": "callback"}}))
	assert.Equal(t, "paused: 1 done, 0 failed, 0 skipped, 2 pending", rig.Counts(j))
	assert.Contains(t, j.Why, "the history of letter 2")
	assert.Equal(t, []string{"failed"}, rig.Events(s.Get(3)), "it was never tried")

	up.Store(true)
	s.Command("resume", j.ID)
	assert.Equal(t, "done: 3 done, 0 failed, 0 skipped, 0 pending", rig.Counts(s.AwaitRest(j.ID)))
	var replayIDs []string
	for _, request := range callback.Requests() {
		replayIDs = append(replayIDs, request.Header.Get("Idempotency-Key"))
	}
	assert.Len(t, slices.Compact(slices.Clone(replayIDs)), 3, "a resend keeps its id: %v", replayIDs)
	assert.True(t, slices.IsSorted(replayIDs))
}

func TestJobsDropAndRestoreAndTheAuditLogSaysWhoAndWhy(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.config.Store += "&shards=4"
	s.config.Auth.Tokens = []service.Token{{Name: "on-call", Token: "secret", Role: "operator"}}
	s.failNumbered(0, 10)
	s.start().Client = s.With("Authorization", "Bearer secret")
	letters := s.Await(10)
	s.Act("drop", letters[0].ID, object{"reason": "a test order"})

	dropped := s.RunJob(object{"action": "drop", "ids": []int64{letters[0].ID, letters[1].ID, letters[2].ID, letters[2].ID, 9999}, "reason": "spam"})
	assert.Equal(t, "done: 2 done, 0 failed, 2 skipped, 0 pending", rig.Counts(dropped))
	undone := s.RunJob(object{"action": "restore", "select": object{"where": fmt.Sprint("job == ", dropped.ID)}})
	assert.EqualValues(t, 2, undone.Done)
	assert.EqualValues(t, 1, s.Stats().Dropped)
	s.Refused(http.StatusForbidden, "admin", "POST /v1/jobs", object{"action": "purge", "select": object{"state": "dropped"}})

	var lines []string
	for _, e := range s.Audit() {
		lines = append(lines, fmt.Sprintf("%s %s %d %s", e.By, e.Action, e.Count, e.Reason))
	}
	assert.ElementsMatch(t, []string{
		"redrive finish-restore 2 ", "on-call start-restore 2 ", "on-call plan-restore 0 ",
		"redrive finish-drop 4 ", "on-call start-drop 4 ", "on-call plan-drop 0 spam", "on-call drop 0 a test order",
	}, lines)
	page := rig.Call[api.JobPage](s.Client, http.StatusOK, "GET /v1/jobs?limit=1", nil)
	assert.Equal(t, undone.ID, page.Jobs[0].ID)
	assert.Equal(t, dropped.ID, rig.Call[api.JobPage](s.Client, http.StatusOK, "GET /v1/jobs?cursor="+page.Next, nil).Jobs[0].ID)
}

func TestABadJobIsRefusedWithItsPlaceAndMakesNothing(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	for body, words := range map[string]string{
		`{"action": "replay"}`:                                                                      `either \"select\" or \"ids\"`,
		`{"action": "drop", "select": {}, "ids": [1]}`:                                              `either \"select\" or \"ids\"`,
		`{"action": "drop", "ids": []}`:                                                             "body.ids",
		`{"action": "drop", "select": {"topc": "a"}}`:                                               "body.select.topc",
		`{"action": "drop", "select": {"topic": ""}}`:                                               "body.select.topic",
		`{"action": "drop", "select": {"topic": null}}`:                                             "topic is null",
		`{"action": "drop", "select": {"since": "today"}}`:                                          "a time with a zone",
		`{"action": "drop", "select": {"where": "id > 1 &&"}}`:                                      "line 1, column 10",
		`{"action": "drop", "select": {}, "canary": 5}`:                                             "for a replay",
		`{"action": "purge", "select": {}}`:                                                         "select.state",
		`{"action": "replay", "select": {}, "canaryWait": "1m"}`:                                    "need a canary",
		`{"action": "replay", "select": {}, "canaryWait": "soon"}`:                                  "with a unit",
		`{"action": "replay", "select": {}, "patch": [{"op": "swap"}]}`:                             "operation 1",
		`{"action": "replay", "select": {}, "setHeaders": [{"name": "redrive-id", "value": null}]}`: "setHeaders[0]",
	} {
		s.Refused(http.StatusUnprocessableEntity, words, "POST /v1/jobs", body)
	}
	assert.Empty(t, rig.Call[api.JobPage](s.Client, http.StatusOK, "GET /v1/jobs", nil).Jobs)
	s.Refused(http.StatusNotFound, "no such job", rig.JobCommand("start", 1), nil)

	keyed := s.With("Idempotency-Key", "one")
	first := keyed.Plan(replayAll(nil))
	assert.Equal(t, first.ID, keyed.Plan(replayAll(nil)).ID)
	keyed.Refused(http.StatusUnprocessableEntity, "a different job", "POST /v1/jobs", replayAll(object{"force": true}))
}
