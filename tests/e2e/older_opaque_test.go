package e2e_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"pgregory.net/rapid"

	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/tests/rig"
)

const localTime = "2006-01-02T15:04:05.000"

type opaque struct {
	ID                            int64
	Dequeued                      bool
	CreatedAt, Message, Exception string
}

func pushOpaque(c rig.Client, message, exception string) opaque {
	return rig.Call[opaque](c, http.StatusOK, "POST /dlq/push", object{"message": message, "exception": exception, "unknown": 1})
}

func getOpaque(c rig.Client, route string, args ...any) opaque {
	c.TB.Helper()
	return rig.Call[opaque](c, http.StatusOK, "GET /dlq/"+fmt.Sprintf(route, args...), nil)
}

func opaqueIDs(c rig.Client, query string) (ids []int64) {
	for _, record := range rig.Call[[]opaque](c, http.StatusOK, "GET /dlq/all"+query, nil) {
		ids = append(ids, record.ID)
	}
	return ids
}

func requirePlain(c rig.Client, status int, words, route string, body any) {
	c.TB.Helper()
	response := c.Do(route, body)
	require.Equal(c.TB, []any{status, "text/plain; charset=utf-8"}, []any{response.Status, response.Header.Get("Content-Type")}, response.Body)
	require.Contains(c.TB, response.Body, words)
}

func entryOf(r *kgo.Record) string {
	return fmt.Sprintf(`{"topic": %q, "partition": %d, "timestamp": %d, "value": %q, "key": %q, "offset": %d}`,
		r.Topic, r.Partition, r.Timestamp.UnixMilli(), r.Value, r.Key, r.Offset)
}

func TestOpaqueWalkThrough(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	topic := s.Topic("sample.topic", 3)
	const greeting, trace = `{"id": 2, "greeting": "hello"}`, "java.lang.IllegalStateException: id is 2\n\tat sample.Consumer.listen(Consumer.java:9)\n"
	consumer := s.Connect(kgo.ConsumeTopics(topic))
	s.Produce(topic, &kgo.Record{Key: []byte("k"), Value: []byte(greeting), Partition: 2})

	failed := entryOf(s.Next(consumer))
	pushed := pushOpaque(s.Client, failed, trace)
	createdAt, err := time.Parse(localTime, pushed.CreatedAt)
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now(), createdAt, time.Minute)
	assert.JSONEq(t, fmt.Sprintf(`[{"id": 1, "createdAt": %q, "dequeued": false, "message": %q, "exception": %q}]`, pushed.CreatedAt, failed, trace),
		s.Do("GET /dlq/all", nil).Body)
	assert.Equal(t, "IllegalStateException: id is <*>", s.Get(1).Title)

	assert.True(t, getOpaque(s.Client, "retry/1").Dequeued)
	again := s.Next(consumer)
	assert.Equal(t, []any{"k", greeting, int32(2)}, []any{string(again.Key), string(again.Value), again.Partition})
	assert.Equal(t, "[]", s.Do("GET /dlq/all?includeRetried=false", nil).Body)

	// The id is still 2, so the consumer fails again.
	returned := pushOpaque(s.Client, entryOf(again), trace)
	assert.Equal(t, opaque{ID: 1, CreatedAt: pushed.CreatedAt, Message: entryOf(again), Exception: trace}, returned)
	assert.Equal(t, pushed, getOpaque(s.Client, "find/1"))
}

func TestAnyOpaqueMessageComesBackExactly(t *testing.T) {
	t.Parallel()
	r := withoutKafka(t, config.Auth{})
	texts := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"", "null", " <a>&\n", `{"topic":"t","value":1.10}`, ` { "value" : null, "topic":"t" , "partition":0,"offset":1,"x":1}`, "\n a.B: c\r\n\tat d(e)\n\n",
	}))
	var last int64
	rapid.Check(t, func(rt *rapid.T) {
		message, exception := texts.Draw(rt, "message"), texts.Draw(rt, "exception")
		for range 2 {
			last++
			pushed := pushOpaque(r.Client, message, exception)
			require.Equal(rt, opaque{ID: last, CreatedAt: pushed.CreatedAt, Message: message, Exception: exception}, pushed, "equal pushes are two records")
			require.Equal(rt, pushed, getOpaque(r.Client, "find/%d", last))
		}
	})
	// That is more than one page of the stream.
	for ; last < 600; last++ {
		pushOpaque(r.Client, "m", "")
	}
	all := opaqueIDs(r.Client, "")
	assert.Len(t, all, 600)
	assert.IsIncreasing(t, all)
}

func TestWhatCountsAsAKafkaEntry(t *testing.T) {
	t.Parallel()
	r := withoutKafka(t, config.Auth{})
	for message, want := range map[string][]any{
		`{"topic":"t","partition":1,"timestamp":5,"value":"v","key":null,"offset":7}`: {"t", []byte(nil), []byte("v")},
		`{"topic":"t","value":{"n": 9007199254740993},"key":12}`:                      {"t", []byte("12"), []byte(`{"n": 9007199254740993}`)},
		`{"topic":"t","partition":1,"offset":7,"value":null,"key":"","headers":[]}`:   {"t", []byte{}, []byte(nil)},
		`{"topic":"t","value":"/w==","key":"aw==","encoding":"base64"}`:               {"t", []byte("k"), []byte{0xff}},
		`{"topic":"news","value":3,"author":"a"}`:                                     nil,
		`{"topic":"t","partition":"one","value":"v"}`:                                 nil,
		`{"topic":"t","partition":1,"offset":7,"key":"k"}`:                            {"t", []byte("k"), []byte(nil)},
		`{"topic":"t","partition":1,"offset":7,"author":"a"}`:                         nil,
		`{"topic":"t"}`: nil,
	} {
		l := r.Get(pushOpaque(r.Client, message, "").ID)
		if want == nil {
			want = []any{"", []byte(nil), []byte(message)}
		}
		assert.Equal(t, want, []any{l.Origin.Topic, rig.Raw(l.Key), rig.Raw(l.Value)}, message)
	}
}

func TestOpaqueRetriesAndErrors(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	entry := func(topic string) string { return entryOf(&kgo.Record{Topic: topic, Offset: 99}) }
	for _, message := range []string{entry(s.orders), "plain", entry(s.Prefix + "missing"), "dropped"} {
		pushOpaque(s.Client, message, "")
	}
	s.Act("drop", 4, nil)

	statuses := make([]int, 20)
	var racing sync.WaitGroup
	for i := range statuses {
		racing.Go(func() { statuses[i] = s.Do("GET /dlq/retry/1", nil).Status })
	}
	racing.Wait()
	assert.ElementsMatch(t, append(slices.Repeat([]int{http.StatusBadRequest}, 19), http.StatusOK), statuses)
	assert.Len(t, s.Records(s.orders), 1)
	requirePlain(s.Client, http.StatusBadRequest, "record 1: wrong state", "GET /dlq/retry/1?forceRetry=false", nil)
	getOpaque(s.Client, "retry/1?forceRetry=true&_=cache")
	assert.Len(t, s.Records(s.orders), 2)

	requirePlain(s.Client, http.StatusBadRequest, "configure a route", "GET /dlq/retry/2", nil)
	requirePlain(s.Client, http.StatusBadRequest, "record 3: the destination did not confirm", "GET /dlq/retry/3", nil)
	assert.Equal(t, []int64{2, 3}, opaqueIDs(s.Client, ""))
	assert.Equal(t, []int64{1, 2, 3}, opaqueIDs(s.Client, "?includeRetried=true"))

	for _, verb := range []string{"find", "retry"} {
		requirePlain(s.Client, http.StatusNotFound, "record 77", "GET /dlq/"+verb+"/77", nil)
		requirePlain(s.Client, http.StatusBadRequest, `the id "seven"`, "GET /dlq/"+verb+"/seven", nil)
	}
	requirePlain(s.Client, http.StatusUnprocessableEntity, "message", "POST /dlq/push", `{"exception": "e"}`)
	requirePlain(s.Client, http.StatusBadRequest, "unexpected EOF", "POST /dlq/push", `{"message": `)
	requirePlain(s.Client, http.StatusUnprocessableEntity, "includeRetried", "GET /dlq/all?includeRetried=maybe", nil)
	assert.Empty(t, rig.Call[opaque](s.With("Accept", "text/plain, application/json"), http.StatusOK, "POST /dlq/push", `{"message": "m", "exception": null}`).Exception)
	assert.Equal(t, "E: \uFFFD", rig.Call[opaque](s.Client, http.StatusOK, "POST /dlq/push", `{"message": "m", "exception": "E: \ud83d"}`).Exception)
	requirePlain(s.Client, http.StatusUnprocessableEntity, "Unicode", "POST /dlq/push", `{"message": "\ud83d"}`)
	assert.Contains(t, s.Do("GET /dlq/swagger-ui/index.html", nil).Body, "swagger-ui")
}

func TestNoBrowserIsTrickedIntoARetryByGET(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	route := "/dlq/retry/" + strconv.FormatInt(s.push(object{"topic": s.orders}, "k"), 10)
	browser := s.With("User-Agent", "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/150.0")
	for name, page := range map[string]rig.Client{
		"an image with no referrer": browser,
		"a link":                    browser.With("Sec-Fetch-Site", "cross-site"),
		"a prefetch":                browser.With("Sec-Fetch-Site", "none").With("Sec-Purpose", "prefetch"),
	} {
		assert.Equal(t, http.StatusForbidden, page.Do("GET "+route, nil).Status, name)
	}
	assert.Equal(t, http.StatusForbidden, s.Do("HEAD "+route, nil).Status)
	assert.Empty(t, s.Records(s.orders))
	assert.Equal(t, http.StatusOK, browser.With("Referer", s.URL+"/docs").Do("GET "+route, nil).Status)
}
