package relay_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/tests/rig"
)

func TestARecordIsPostedWithItsHeadersAndWhereItCameFrom(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	other := s.Topic("other", 1)
	s.env = []string{"TOKEN=t0ken"}
	relay := s.relay(`
consumers:
  kafka:
    - id: billing
      endpoint: main
      topics: [${TOPIC}]
      group: ${GROUP}
      callback:
        url: ${CALLBACK}/callback/%{topic}/%{partition}/%{offset}?key=%{partitionkey}
        headers: {X-Source: relay}
        auth: {bearer: "${TOKEN}"}
    - {id: other, endpoint: main, topics: ` + other + `, group: ${GROUP}-2, callback: {url: ${CALLBACK}, auth: {basic: {ann: secret}}}}
    - {id: off, endpoint: main, topics: ${TOPIC}, group: ${GROUP}-3, callback: {url: ${CALLBACK}}, disabled: true}
metrics: {go: true, process: true}
`)
	s.write(s.topic, record{2, "a b/c&d", "héllo", []string{"Content-Type=text/plain", "tenant=acme", "tenant=Zoë"}})
	got := s.callback.Await(1)[0]
	assert.Equal(t, rig.Request{Method: "POST", Path: "/callback/" + s.topic + "/2/0", URI: "/callback/" + s.topic + "/2/0?key=a%20b%2Fc%26d", Host: got.Host, Body: "héllo", At: got.At, Header: http.Header{
		"Content-Type": {"text/plain"}, "Tenant": {"acme", "Zoë"}, "X-Source": {"relay"}, "Authorization": {"Bearer t0ken"}, "User-Agent": {"redrive"}, "Content-Length": {"6"},
		"Melp-Topic": {s.topic}, "Melp-Partition": {"2"}, "Melp-Offset": {"0"}, "Melp-Partitionkey": {"a b/c&d"},
	}}, got)

	s.write(other, record{Value: "no key"})
	got = s.callback.Await(2)[1]
	assert.Equal(t, "Basic YW5uOnNlY3JldA==", got.Header.Get("Authorization"))
	assert.NotContains(t, got.Header, "Melp-Partitionkey")

	s.awaitCommitted(1)
	metrics, labels := relay.Do("GET /metrics", nil).Body, fmt.Sprintf(`{partition="2",status="ok",topic=%q}`, s.topic)
	for _, line := range []string{
		"melp_receive_total" + labels + " 1", "melp_receive_size_bytes_sum" + labels + " 6", "melp_receive_duration_seconds_count" + labels + " 1", "go_goroutines", "process_cpu_seconds_total",
	} {
		assert.Contains(t, metrics, line)
	}
	assert.Len(t, s.callback.Requests(), 2)
}

func TestNoKeyOrHeaderCanAlterTheRequestOrBlockIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.relay(strings.Replace(consumer("", "headers: {X-Source: relay}, auth: {bearer: own}"), "/in", "/in/%{partitionkey}/end", 1))
	odd := &kgo.Record{Key: []byte("\x00\xff\r\nX-Injected: 1"), Value: []byte("body")}
	var encoded []string
	for _, h := range [][3]string{
		{"Host", "evil.test", "Host=evil.test"},
		{"content-length", "1", "content-length=1"},
		{"Transfer-Encoding", "chunked", "Transfer-Encoding=chunked"},
		{"Authorization", "Bearer x", "Authorization=Bearer%20x"},
		{"melp-topic", "x", "melp-topic=x"},
		{"Melp_Offset", "9", "Melp_Offset=9"},
		{"x-source", "x", "x-source=x"},
		{"Connection", "close", "Connection=close"},
		{"Expect", "x", "Expect=x"},
		{"X-Forwarded-For", "x", "X-Forwarded-For=x"},
		{"binary", "\x00\xff", "binary=%00%FF"},
		{"line", "a\r\nb: c", "line=a%0D%0Ab%3A%20c"},
		{"padded", " a", "padded=%20a"},
		{"a name\n", "x", "a%20name%0A=x"},
		{"\xff", "x", "%FF=x"},
		{"", "x", "=x"},
	} {
		odd.Headers, encoded = append(odd.Headers, kgo.RecordHeader{Key: h[0], Value: []byte(h[1])}), append(encoded, h[2])
	}
	odd.Headers = append(odd.Headers, kgo.RecordHeader{Key: "null"})
	s.Produce(s.topic, odd, &kgo.Record{Key: []byte("..")})

	requests := s.callback.Await(2)
	const key = "%00%FF%0D%0AX-Injected%3A%201"
	assert.Equal(t, []string{"/in/" + key + "/end", strings.TrimPrefix(s.callback.URL, "http://"), "body"}, []string{requests[0].URI, requests[0].Host, requests[0].Body})
	assert.Equal(t, http.Header{
		"Authorization": {"Bearer own"}, "X-Source": {"relay"}, "Content-Length": {"4"}, "User-Agent": {"redrive"}, "Null": {""}, "Melp-Encoded-Header": encoded,
		"Melp-Topic": {s.topic}, "Melp-Partition": {"0"}, "Melp-Offset": {"0"}, "Melp-Partitionkey": {key}, "Melp-Partitionkey-Encoding": {"percent"},
	}, requests[0].Header)
	assert.Equal(t, []string{"/in/%252E%252E/end", "..", ""}, []string{requests[1].URI, requests[1].Header.Get("Melp-PartitionKey"), requests[1].Body})
}

func TestANewGroupStartsAtTheNewestAndARestartSkipsNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write(s.topic, record{Value: "before"})
	first := s.relay(consumer("", ""))
	assert.EqualValues(t, 1, s.Committed(s.group, s.topic), "it is ready only once that is committed")
	assert.Zero(t, first.Terminate())
	s.write(s.topic, record{Partition: 1, Value: "while it was down"})
	second := s.relay(consumer("", ""))
	assert.Equal(t, []string{"while it was down"}, bodies(s.callback.Await(1)))
	second.Terminate()

	s.group += "-2"
	s.relay(consumer("start: oldest", ""))
	assert.ElementsMatch(t, []string{"before", "while it was down"}, bodies(s.callback.Await(3)[1:]))
}

func TestATopicOrPartitionThatComesLaterIsReadFromItsStart(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.topic = s.Prefix + "later"
	s.relay(consumer("", ""))
	s.write(s.Topic("later", 1), record{Value: "first"})
	s.callback.Await(1)
	s.addPartition(2)
	s.write(s.topic, record{Partition: 1, Value: "second"})
	assert.Equal(t, []string{"first", "second"}, bodies(s.callback.Await(2)))
}

func (s *site) addPartition(total int) {
	grown, err := s.Admin.CreatePartitions(s.t.Context(), 1, s.topic)
	require.NoError(s.t, errors.Join(err, grown.Error()))
	rig.Eventually(s.t, "the new partition", func() bool {
		ends, err := s.Admin.ListEndOffsets(s.t.Context(), s.topic)
		return err == nil && ends.Error() == nil && len(ends[s.topic]) == total
	})
	s.Forget(s.topic)
}

func TestWhatAppearsWhileTheRelayIsDownIsReadFromItsStartButNotATopicThatIsAddedToTheFile(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	following := func(topics string) string {
		return strings.Replace(consumer("", ""), "${TOPIC}", "${TOPIC}, "+topics, 1)
	}
	added := s.Topic("added", 1)
	s.write(added, record{Value: "history"})
	s.write(s.topic, record{Value: "history"})
	assert.Zero(t, s.relay(following(s.Prefix+"later")).Terminate())

	s.addPartition(4)
	s.write(s.topic, record{Partition: 3, Value: "new partition"})
	s.write(s.Topic("later", 1), record{Value: "new topic"})
	s.relay(following(s.Prefix + "later, " + added))
	s.write(added, record{Value: "added"})
	assert.ElementsMatch(t, []string{"new partition", "new topic", "added"}, bodies(s.callback.Await(3)))
}

func gaps(requests []rig.Request) (seconds []float64) {
	for i := 1; i < len(requests); i++ {
		seconds = append(seconds, requests[i].At.Sub(requests[i-1].At).Seconds())
	}
	return seconds
}

func TestAPassingFailureIsTriedSixTimesAndThenAgainAfterTheReconnectDelay(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	statuses := []int{500, 429, 502, 503, 504, 500, 500, 200, 200}
	s.answerBy(func(string, http.ResponseWriter, *http.Request) int { return statuses[len(s.callback.Requests())-1] })
	relay := s.relay(consumer("", ""))
	s.write(s.topic, numbered(0, 2, 2)...)
	requests := s.callback.Await(len(statuses))
	assert.Equal(t, append(slices.Repeat([]string{"0"}, 8), "1"), bodies(requests))
	for i, least := range []float64{0.5, 1, 2, 3, 3, 1, 0.5} {
		assert.GreaterOrEqual(t, gaps(requests)[i], least, "wait %d", i+1)
	}
	assert.Contains(t, relay.Do("GET /metrics", nil).Body, fmt.Sprintf(`melp_receive_total{partition="0",status="fail",topic=%q} 1`, s.topic))
	assert.Equal(t, 1, strings.Count(relay.Log.String(), "did not take a record"), "six attempts are one failure")
}

func TestOnlyA2xxMovesOn(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		answer func(http.ResponseWriter, *http.Request)
		// wait tells a retry from the reconnect delay, and failures counts the latter.
		wait     float64
		failures int
	}{
		"400":      {func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "private words", http.StatusBadRequest) }, 1, 1},
		"501":      {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNotImplemented) }, 1, 1},
		"redirect": {func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) }, 1, 1},
		"307": {func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/login", http.StatusTemporaryRedirect)
		}, 1, 1},
		"hang":    {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, 0.5, 0},
		"hang up": {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, 0.5, 0},
		"Retry-After": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "2")
			w.WriteHeader(http.StatusTooManyRequests)
		}, 2, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			var mended atomic.Bool
			s.answerBy(func(body string, w http.ResponseWriter, r *http.Request) int {
				if body != "1" || mended.Load() {
					return http.StatusAccepted
				}
				c.answer(w, r)
				return 0
			})
			relay := s.relay(consumer("", "timeout: 2s"))
			s.write(s.topic, numbered(0, 3, 3)...)
			requests := s.callback.Await(3)
			assert.GreaterOrEqual(t, gaps(requests)[1], c.wait)
			assert.Equal(t, c.failures, strings.Count(relay.Log.String(), "did not take a record"))
			s.awaitCommitted(1)

			mended.Store(true)
			s.awaitCommitted(3)
			assert.Equal(t, []string{"0", "1", "2"}, slices.Compact(bodies(s.callback.Requests())))
			for _, r := range s.callback.Requests() {
				assert.Equal(t, "POST /in", r.Method+" "+r.Path)
			}
			assert.NotContains(t, relay.Log.String(), "private")
		})
	}
}

func TestAPartitionThatIsStuckWithALongBacklogHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.answerBy(func(_ string, _ http.ResponseWriter, r *http.Request) int {
		return map[bool]int{true: 400, false: 200}[r.Header.Get("Melp-Partition") == "0"]
	})
	s.relay(consumer("", ""))
	for range 40 {
		s.Produce(s.topic, &kgo.Record{Value: make([]byte, 500_000)})
	}
	s.callback.Await(2)
	s.write(s.topic, numbered(1, 50, 5)...)
	s.awaitCommitted(50)
}

func TestConcurrencyKeepsEachKeyInOrderAndCommitsPastNoUnfinishedRecord(t *testing.T) {
	t.Parallel()
	const count, keys, concurrency, stuck = 600, 30, 8, 45
	s := newSite(t)
	var mu sync.Mutex
	inFlight, most, seen := map[int]bool{}, 0, map[int][]int{}
	release, full := make(chan struct{}), make(chan struct{})
	reachedFull := sync.OnceFunc(func() { close(full) })
	s.answerBy(func(body string, _ http.ResponseWriter, r *http.Request) int {
		n, _ := strconv.Atoi(body)
		mu.Lock()
		assert.False(t, inFlight[n%keys], "two of one key at once")
		inFlight[n%keys], seen[n%keys] = true, append(seen[n%keys], n)
		if most = max(most, len(inFlight)); most == concurrency {
			reachedFull()
		}
		mu.Unlock()
		wait := full
		if n == stuck {
			wait = release
		}
		select {
		case <-wait:
		case <-r.Context().Done():
		}
		mu.Lock()
		defer mu.Unlock()
		delete(inFlight, n%keys)
		return http.StatusOK
	})
	relay := s.relay(consumer(fmt.Sprint("concurrency: ", concurrency), ""))
	s.write(s.topic, numbered(0, count, keys)...)
	s.callback.Await(count - count/keys + 2)
	s.awaitCommitted(stuck)
	assert.Never(t, func() bool { return s.Committed(s.group, s.topic) != stuck }, 1200*time.Millisecond, 100*time.Millisecond, "two commits' time")

	close(release)
	s.awaitCommitted(count)
	relay.Terminate()
	assert.Equal(t, concurrency, most)
	for _, numbers := range seen {
		assert.True(t, slices.IsSorted(numbers) && len(numbers) == count/keys, "%v", numbers)
	}
}

func TestAShutdownFinishesTheRequestInHandSoNothingComesTwice(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var relay atomic.Pointer[rig.Process]
	s.answerBy(func(body string, _ http.ResponseWriter, _ *http.Request) int {
		if body == "1" {
			relay.Load().Do("GET /stop", nil)
			rig.Eventually(t, "the shutdown", func() bool { return relay.Load().Log.Has("finishing the work in hand") })
		}
		return http.StatusOK
	})
	relay.Store(s.relay(consumer("", ""), "--allow-stop"))
	s.write(s.topic, numbered(0, 4, 4)...)
	assert.Zero(t, relay.Load().Wait())
	s.relay(consumer("", ""))
	s.awaitCommitted(4)
	assert.Equal(t, []string{"0", "1", "2", "3"}, bodies(s.callback.Requests()))
}
