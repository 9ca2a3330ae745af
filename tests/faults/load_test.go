//go:build real

package faults_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	mathrand "math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/pacing"
	"github.com/redrive/redrive/internal/wire"
	"github.com/redrive/redrive/tests/servers"
)

var web = &http.Client{Timeout: 30 * time.Second}

// callOn returns the status, or zero where there was no whole answer.
func callOn[T any](p *process, route, idempotencyKey string, body any) (answer T, status int) {
	method, path, _ := strings.Cut(route, " ")
	var payload []byte
	if body != nil {
		payload, _ = json.Marshal(body) //nolint:errchkjson // It would be refused.
	}
	request, _ := http.NewRequestWithContext(p.inService.Load(), method, "http://"+p.address+path, bytes.NewReader(payload))
	request.Header.Set("Idempotency-Key", idempotencyKey)
	response, err := web.Do(request)
	if err != nil {
		return answer, 0
	}
	defer response.Body.Close()
	if response.StatusCode < http.StatusMultipleChoices && json.NewDecoder(response.Body).Decode(&answer) != nil {
		return answer, 0
	}
	return answer, response.StatusCode
}

// call asks either process, as a load balancer would.
func call[T any](w *world, route, idempotencyKey string, body any) (T, int) {
	return callOn[T](w.processes[mathrand.IntN(len(w.processes))], route, idempotencyKey, body)
}

// fail writes a dead letter to Kafka, and does not wait.
func (w *world) fail(origin string) int {
	n := w.next(origin)
	w.producer.Produce(w.t.Context(), w.deadLetter(message(n, origin), origin, n), func(_ *kgo.Record, err error) {
		if err == nil {
			w.settle(n, acknowledged)
		}
	})
	return n
}

func (w *world) burst(count int) {
	for i := range count {
		if w.fail(orders); i%2000 == 0 {
			w.fail(doomed)
			w.fail(unreadable)
		}
	}
}

func (w *world) keepFailing(ctx context.Context) {
	for pacing.Sleep(ctx, 250*time.Millisecond) {
		for range 20 {
			w.fail(orders)
		}
	}
}

// push tries twice with one idempotency key, and may not learn the outcome.
func (w *world) push(origin, failure string) (l api.Letter, isStored bool) {
	n := w.next(origin)
	r := message(n, origin)
	body := wire.NewLetter{
		Origin:  &wire.Origin{Place: wire.Place{Topic: w.prefix + origin, Partition: &r.Partition, Offset: new(int64(n))}, Service: "billing"},
		Failure: &wire.Failure{Type: failure}, Key: wire.BytesOf(r.Key), Value: wire.BytesOf(r.Value),
	}
	for _, h := range r.Headers {
		body.Headers = append(body.Headers, wire.Header{Name: h.Key, Value: wire.BytesOf(h.Value)})
	}
	for range 2 {
		if l, status := call[api.Letter](w, "POST /v1/letters", strconv.Itoa(n), body); status == http.StatusCreated {
			w.settle(n, acknowledged)
			return l, true
		}
	}
	return l, false
}

func (w *world) mustPush(origin, failure string) (l api.Letter) {
	await(w.t, "a push", func() (isStored bool) {
		l, isStored = w.push(origin, failure)
		return isStored
	})
	return l
}

func (w *world) keepPushing(ctx context.Context) {
	for pacing.Sleep(ctx, 100*time.Millisecond) {
		w.pushing.Lock()
		w.push(orders, "shop.PushedFailure")
		w.pushing.Unlock()
	}
}

// consume shares no code with Redrive. What it fails on comes back at once, often before the replay is recorded.
func (w *world) consume(ctx context.Context, consumer *kgo.Client) {
	for ctx.Err() == nil {
		for _, r := range consumer.PollFetches(ctx).Records() {
			if w.receive(r, w.prefix); r.Topic != w.prefix+doomed {
				w.consumed.Add(1)
				continue
			}
			w.producer.Produce(w.t.Context(), w.deadLetter(r, doomed, int(r.Offset)), func(*kgo.Record, error) { w.consumed.Add(1) })
		}
	}
}

// runJob submits a replay until it is answered, and resumes it until it ends. A restored backup may have forgotten it.
func (w *world) runJob(ctx context.Context, origin string) (job api.Job) {
	key, status := servers.UniqueName(), 0
	request := map[string]any{"action": "replay", "select": map[string]string{"topic": w.prefix + origin}, "start": true}
	for status != http.StatusCreated && pacing.Sleep(ctx, 300*time.Millisecond) {
		job, status = call[api.Job](w, "POST /v1/jobs", key, request)
	}
	for path := fmt.Sprint("/v1/jobs/", job.ID); job.State != "done" && status != http.StatusNotFound && pacing.Sleep(ctx, 100*time.Millisecond); {
		if job, status = call[api.Job](w, "GET "+path, "", nil); job.State == "paused" {
			call[api.Job](w, "POST "+path+"/resume", "", nil)
		}
	}
	if job.State == "done" && job.Done+job.Failed+job.Skipped != job.Total {
		w.wrongJobs.Add(1)
	}
	return job
}

func (w *world) keepReplaying(ctx context.Context) {
	for ctx.Err() == nil {
		w.runJob(ctx, orders)
	}
}

// awaitFlow returns once a new record of each partition has gone all the way to the consumer.
func (w *world) awaitFlow() {
	w.t.Helper()
	var marks []int
	for seen := map[int]bool{}; len(seen) < partitions; {
		marks = append(marks, w.fail(orders))
		seen[marks[len(marks)-1]%partitions] = true
	}
	await(w.t, "records to flow", func() bool {
		marks = slices.DeleteFunc(marks, func(n int) bool { return len(w.get(n).deliveries) > 0 })
		return len(marks) == 0
	})
}

// hasReadAll reports whether the consumer group has committed all that the dead-letter topic holds.
func (w *world) hasReadAll() bool {
	ends, endsErr := w.kafka.admin.ListEndOffsets(soon(w.t), w.dlt)
	commits, err := w.kafka.admin.FetchOffsets(soon(w.t), w.prefix+"redrive")
	hasRead := err == nil && endsErr == nil && ends.Error() == nil
	ends.Each(func(end kadm.ListedOffset) {
		commit, _ := commits.Lookup(end.Topic, end.Partition)
		hasRead = hasRead && commit.At >= end.Offset
	})
	return hasRead
}

func (w *world) hasConsumedAll() bool {
	ends, err := w.kafka.admin.ListEndOffsets(soon(w.t), w.prefix+orders, w.prefix+doomed, w.prefix+raced, w.prefix+small)
	var total int64
	ends.Each(func(end kadm.ListedOffset) { total += end.Offset })
	return err == nil && ends.Error() == nil && w.consumed.Load() == total
}

func (w *world) hasSettled() bool {
	require.NoError(w.t, w.producer.Flush(w.t.Context()))
	before := w.consumed.Load()
	if !w.hasConsumedAll() || !w.hasReadAll() {
		return false
	}
	stats, status := call[api.Stats](w, "GET /v1/stats", "", nil)
	open, openStatus := call[api.LetterPage](w, "GET /v1/letters?limit=1&topic="+w.prefix+orders, "", nil)
	rule, ruleStatus := call[api.RulePreview](w, "GET /v1/rules/doomed/preview", "", nil)
	after, afterStatus := call[api.Stats](w, "GET /v1/stats", "", nil)
	return status+openStatus+ruleStatus+afterStatus == 4*http.StatusOK && stats.Replaying+after.Replaying+rule.Due.Count+rule.Waiting.Count == 0 && len(open.Letters) == 0 &&
		!slices.ContainsFunc(w.awaitedAlerts, func(group string) bool { return len(w.pager.noticesOf(group)) == 0 }) && w.hasConsumedAll() && w.consumed.Load() == before
}
