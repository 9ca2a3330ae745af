//go:build real

package relay_test

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
)

func TestSecuredListeners(t *testing.T) {
	t.Parallel()
	cert := func(name string) string { return filepath.Join(servers.Env(t, "REDRIVE_TEST_CERTS"), name) }
	login := []string{"key: ${KAFKA_USER}", "secret: ${KAFKA_PASSWORD}"}
	for name, endpoint := range map[string][]string{
		"sasl":     append(login, "endpoint: sasl://"+servers.Env(t, "REDRIVE_TEST_KAFKA_SASL")),
		"sasl_ssl": append(login, "endpoint: sasl_ssl://"+servers.Env(t, "REDRIVE_TEST_KAFKA_SASL_TLS")),
		"SSL_SASL": append(login, "endpoint: SSL_SASL://"+servers.Env(t, "REDRIVE_TEST_KAFKA_SASL_TLS")),
		"ssl":      {"endpoint: ssl://" + servers.Env(t, "REDRIVE_TEST_KAFKA_MTLS"), fmt.Sprintf("tls: {cert: %q, key: %q}", cert("client.pem"), cert("client.key"))},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.endpoint, s.env = endpoint, []string{"KAFKA_USER=redrive", "KAFKA_PASSWORD=redrive-secret", "SSL_CERT_FILE=" + cert("ca.pem")}
			relay := s.relay(anonymousProducer + consumer("", ""))
			require.Equal(t, http.StatusOK, relay.Do(send, "out").Status)
			assert.Equal(t, "out", s.read(s.topic)[0].Value)
			s.write(s.topic, record{Value: "in"})
			assert.ElementsMatch(t, []string{"in", "out"}, bodies(s.callback.Await(2)))
		})
	}

	s := newSite(t)
	s.endpoint = []string{"endpoint: sasl://" + servers.Env(t, "REDRIVE_TEST_KAFKA_SASL"), "key: redrive", "secret: hunter2"}
	relay := s.start(anonymousProducer + consumer("", ""))
	assert.Contains(t, relay.AwaitReadiness(http.StatusServiceUnavailable), "consumer billing")
	assert.Equal(t, http.StatusServiceUnavailable, relay.Do(send, "v").Status)
	assert.NotContains(t, relay.Log.String(), "hunter2")
}

// witness is a callback that checks the order of each key as it goes, and now and then fails, redirects or hangs.
type witness struct {
	mu sync.Mutex
	// taken has the offsets that it has acknowledged in each partition, and next the number that each key must have next.
	taken    [3]map[int64]bool
	next     map[string]int
	requests atomic.Int64
}

const (
	witnessKeys    = 20
	witnessRecords = 2000
)

func (w *witness) count() (n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.taken[0]) + len(w.taken[1]) + len(w.taken[2])
}

func (w *witness) answer(t *testing.T, body string, r *http.Request) int {
	// The work that a callback does, which keeps records in flight when a fault comes.
	time.Sleep(time.Duration(2+len(body)) * time.Millisecond)
	switch w.requests.Add(1) % 2000 {
	case 500:
		return http.StatusInternalServerError
	case 1000:
		return http.StatusFound
	case 1500:
		<-r.Context().Done()
		return http.StatusOK
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	partition, _ := strconv.Atoi(r.Header.Get("Melp-Partition"))
	n, _ := strconv.Atoi(body)
	key := fmt.Sprint(partition, r.Header.Get("Melp-PartitionKey"))
	assert.LessOrEqual(t, n/witnessKeys, w.next[key], "record %d of partition %d came before an earlier one of its key", n, partition)
	w.next[key], w.taken[partition][int64(n)] = max(w.next[key], n/witnessKeys+1), true
	return http.StatusOK
}

func (w *witness) checkCommits(s *site) {
	offsets, _ := s.Admin.FetchOffsets(s.t.Context(), s.group)
	w.mu.Lock()
	defer w.mu.Unlock()
	for partition, committed := range offsets[s.topic] {
		for offset := range committed.At {
			require.True(s.t, w.taken[partition][offset], "partition %d is committed at %d, past %d", partition, committed.At, offset)
		}
	}
}

// It stops the broker that every test shares, so it is not parallel, and packages must run one at a time.
func TestEveryRecordArrivesInOrderThroughAKillARebalanceAndARestartOfTheBroker(t *testing.T) {
	script := func(command string) {
		output, err := exec.Command("../servers/servers.sh", command).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	sites, witnesses, relays := map[string]*site{}, map[string]*witness{}, map[string]*rig.Process{}
	for _, concurrency := range []string{"1", "2"} {
		s, w := newSite(t), &witness{taken: [3]map[int64]bool{{}, {}, {}}, next: map[string]int{}}
		s.answerBy(func(body string, _ http.ResponseWriter, r *http.Request) int { return w.answer(t, body, r) })
		sections := anonymousProducer + consumer("concurrency: "+concurrency, "timeout: 1s")
		sites[sections], witnesses[sections], relays[sections] = s, w, s.relay(sections)
	}
	written := 0
	// during gives each site more records, and does something while those are being delivered.
	during := func(fault func(sections string, s *site)) {
		for sections, s := range sites {
			for partition := range int32(3) {
				s.write(s.topic, numbered(partition, written+witnessRecords/4, witnessKeys)[written:]...)
			}
			rig.Eventually(t, "delivery", func() bool { return witnesses[sections].count() > 3*written+300 })
			require.Less(t, witnesses[sections].count(), 3*(written+witnessRecords/4), "the fault would come too late to test anything")
			fault(sections, s)
		}
		written += witnessRecords / 4
	}
	drain := func() {
		for sections, s := range sites {
			rig.Eventually(t, "every commit", func() bool {
				witnesses[sections].checkCommits(s)
				return s.Committed(s.group, s.topic) == int64(3*written)
			})
			require.Equal(t, 3*written, witnesses[sections].count())
		}
	}

	during(func(sections string, s *site) {
		relays[sections].Kill()
		witnesses[sections].checkCommits(s)
		relays[sections] = s.start(sections)
	})
	drain()
	others := map[string]*rig.Process{}
	during(func(sections string, s *site) { others[sections] = s.start(sections) })
	drain()
	during(func(sections string, _ *site) {
		require.Contains(t, others[sections].Log.String(), "joined the consumer group")
		assert.Zero(t, others[sections].Terminate())
	})
	drain()

	during(func(string, *site) {})
	script("stop-kafka")
	func() {
		defer script("start-kafka")
		for _, relay := range relays {
			relay.AwaitReadiness(http.StatusServiceUnavailable)
			assert.Equal(t, http.StatusServiceUnavailable, relay.Do(send, "v").Status)
		}
	}()
	drain()
	for _, relay := range relays {
		relay.AwaitReadiness(http.StatusOK)
		assert.Equal(t, http.StatusOK, relay.With("Melp-PartitionKey", "last").Do(send, "0").Status)
		relay.Terminate()
	}
}
