package relay_test

import (
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
)

func (s *site) serve(sections string) *rig.Process {
	file := s.file(sections)
	p := rig.Serve(s.t, s.env, "--config", file, "--store", servers.Redis(s.t), "--topics", s.Prefix+"*.DLT")
	p.AwaitReadiness(http.StatusOK)
	return p
}

func TestARecordThatKeepsFailingBecomesALetterThatReplaysToItsCallbackAlone(t *testing.T) {
	t.Parallel()
	const deadLetter = "deadLetter: {redeliveries: 2, delay: 300ms, multiplier: 2}"
	for name, start := range map[string]func(*site) (redrive, relay *rig.Process){
		"under serve": func(s *site) (redrive, relay *rig.Process) {
			redrive = s.serve(anonymousProducer + consumer(deadLetter, ""))
			return redrive, redrive
		},
		"beside serve": func(s *site) (redrive, relay *rig.Process) {
			return s.serve(consumer(deadLetter+", disabled: true", "")), s.relay(anonymousProducer + consumer(deadLetter, ""))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			var mended atomic.Bool
			s.answerBy(func(body string, w http.ResponseWriter, _ *http.Request) int {
				if body == "bad" && !mended.Load() {
					http.Error(w, "no such customer:\n4711", http.StatusUnprocessableEntity)
				}
				return 0
			})
			redrive, relay := start(s)
			keyed := relay.With("Melp-PartitionKey", "k").With("Melp-Tenant", "acme")
			at := rig.Call[api.Sent](keyed, http.StatusOK, send, "bad")
			keyed.Do(send, "good")

			l := redrive.Get(redrive.Await(1)[0].ID)
			assert.Equal(t, "the callback answered HTTP 422 Unprocessable Entity: no such customer: 4711", l.Failure.Message)
			assert.Contains(t, l.Title, "422")
			assert.Equal(t, []any{s.topic + ".DLT", s.topic, at.Partition, at.Offset, s.group}, []any{l.Source.Topic, l.Origin.Topic, *l.Origin.Partition, *l.Origin.Offset, l.Origin.Service})
			requests := s.callback.Requests()
			require.Equal(t, []string{"bad", "good", "bad", "bad"}, bodies(requests))
			assert.GreaterOrEqual(t, gaps(requests)[2], 0.6)
			assert.Equal(t, requests[0].Header, requests[3].Header, "a redelivery looks as the first did")
			assert.NotContains(t, relay.Log.String(), "4711")

			redrive.Refused(http.StatusBadGateway, "422", rig.Action("replay", l.ID), nil)
			mended.Store(true)
			assert.Equal(t, "replayed", redrive.Act("replay", l.ID, nil).State)
			replay := s.callback.Await(6)[5]
			assert.NotEmpty(t, replay.Header.Get("Redrive-Id"))
			replay.Header.Del("Redrive-Id")
			assert.Equal(t, []any{"bad", requests[0].Header}, []any{replay.Body, replay.Header})
			assert.Len(t, s.read(s.topic), 2, "no other consumer sees it again")
			assert.Contains(t, relay.Do("GET /metrics", nil).Body, "melp_receive_total")
		})
	}
}

func TestADeadLetterFitsItsTopicHoweverLargeItsOwnAllowedItToBe(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.topic = s.Topic("tight", 1, "max.message.bytes", "10000")
	s.answerBy(func(string, http.ResponseWriter, *http.Request) int { return http.StatusBadRequest })
	s.relay(consumer("deadLetter: {redeliveries: 0}", ""))
	large := record{Key: "k", Value: string(slices.Repeat([]byte("x"), 9900))}
	s.write(s.topic, large)
	s.awaitCommitted(1)
	assert.Equal(t, large.Value, s.read(s.topic + ".DLT")[0].Value)
	assert.False(t, s.Exists(s.topic+"-retry"))
}

func TestARecordThatFittedItsTopicOnlyCompressedStillBecomesADeadLetter(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.topic = s.Topic("tight", 1, "max.message.bytes", "10000")
	s.answerBy(func(string, http.ResponseWriter, *http.Request) int { return http.StatusBadRequest })
	s.relay(consumer("deadLetter: {redeliveries: 1, delay: 10ms}", ""))
	large := &kgo.Record{Topic: s.topic, Value: slices.Repeat([]byte("words "), 100_000)}
	require.NoError(t, s.Connect(kgo.ProducerBatchCompression(kgo.GzipCompression())).ProduceSync(t.Context(), large).FirstErr())
	rig.Eventually(t, "the redelivery's commit", func() bool { return s.Committed(s.group+"-retry", s.topic+"-retry") == 1 })
	assert.Equal(t, string(large.Value), s.read(s.topic + ".DLT")[0].Value)
}

func TestAnotherProgramsRecordsOnTheRedeliveryTopicAreNotDelivered(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write(s.Create(s.topic+"-retry", 3), record{Value: "foreign"})
	s.answerBy(func(string, http.ResponseWriter, *http.Request) int { return http.StatusBadRequest })
	s.relay(consumer("deadLetter: {redeliveries: 1, delay: 10ms}", ""))
	s.write(s.topic, record{Value: "own"})
	assert.Equal(t, []string{"own", "own"}, bodies(s.callback.Await(2)))
}
