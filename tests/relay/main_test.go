// Package relay_test runs the relay as a melp user would. On real servers its peer on Kafka's side is kcat.
package relay_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// record is one as the peer writes and reads it. Headers are name=value.
type record struct {
	Partition  int32
	Key, Value string
	Headers    []string
}

// site is a topic of three partitions, a service's callback, and a relay between them.
type site struct {
	*rig.Kafka
	t             *testing.T
	topic, group  string
	callback      *rig.Receiver
	endpoint, env []string
}

func newSite(t *testing.T) *site {
	k := rig.NewKafka(t)
	return &site{
		Kafka: k, t: t, topic: k.Topic("orders", 3), group: k.Prefix + "billing", callback: rig.NewReceiver(t),
		endpoint: []string{"endpoint: plaintext://" + k.Address},
	}
}

func writeFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (s *site) file(sections string) string {
	s.env = append(s.env, "TOPIC="+s.topic, "GROUP="+s.group, "CALLBACK="+s.callback.URL)
	return writeFile(s.t, "melp.yaml", "apiVersion: melp/v1alpha1\nendpoints:\n  kafka:\n    - name: main\n      "+strings.Join(s.endpoint, "\n      ")+"\n"+sections)
}

// start returns once the relay listens.
func (s *site) start(sections string, flags ...string) *rig.Process {
	file := s.file(sections)
	return rig.Run(s.t, s.env, append([]string{"relay", "-f", file, "--listen", "127.0.0.1:0", "--reconnect-delay", "1s", "--reconnect-jitter", "0s"}, flags...)...).AwaitListening()
}

// relay returns once the relay is ready.
func (s *site) relay(sections string, flags ...string) *rig.Process {
	p := s.start(sections, flags...)
	p.AwaitReadiness(http.StatusOK)
	return p
}

const anonymousProducer = "producers: {kafka: [{id: orders, endpoint: main, topic: ${TOPIC}, auth: {anon: true}}]}\n"

// consumer takes further keys, and further keys of its callback.
func consumer(keys, callbackKeys string) string {
	return "consumers: {kafka: [{id: billing, endpoint: main, topics: [${TOPIC}], group: ${GROUP}, callback: {url: '${CALLBACK}/in', " + callbackKeys + "}, " + keys + "}]}\n"
}

// numbered has each record's number as its value, and so many keys in turn.
func numbered(partition int32, count, keys int) (records []record) {
	for n := range count {
		records = append(records, record{Partition: partition, Key: "k" + strconv.Itoa(n%keys), Value: strconv.Itoa(n)})
	}
	return records
}

func bodies(requests []rig.Request) (all []string) {
	for _, r := range requests {
		all = append(all, r.Body)
	}
	return all
}

func (s *site) awaitCommitted(sum int64) {
	rig.Eventually(s.t, "the commit of "+strconv.FormatInt(sum, 10), func() bool { return s.Committed(s.group, s.topic) == sum })
}

// answerBy chooses each answer by the body.
func (s *site) answerBy(status func(body string, w http.ResponseWriter, r *http.Request) int) {
	s.callback.Answer(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if code := status(string(body), w, r); code != 0 {
			w.WriteHeader(code)
		}
	})
}
