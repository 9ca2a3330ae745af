package e2e_test

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"pgregory.net/rapid"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/wire"
	"github.com/redrive/redrive/tests/property"
	"github.com/redrive/redrive/tests/rig"
)

func TestAnyRecordSurvivesIntakeTheAPIAPushAndAReplay(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"redis", "sqlite"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			if kind == "sqlite" {
				s.config.Store = "sqlite://" + t.TempDir() + "/redrive.db"
			}
			s.start()
			consumer := s.Connect(kgo.ConsumeTopics(s.orders))
			count := 0
			rapid.Check(t, func(rt *rapid.T) {
				drawn := property.Records().Draw(rt, "record")
				var own []kgo.RecordHeader
				for _, h := range drawn.Headers {
					own = append(own, kgo.RecordHeader{Key: h.Name, Value: h.Value})
				}
				s.fail(&kgo.Record{Key: drawn.Key, Value: drawn.Value, Headers: slices.Clone(own)})
				count++
				s.AwaitCount(count)
				read := s.Get(int64(count))
				pushed := s.Push(object{"key": read.Key, "value": read.Value, "headers": read.Headers})
				count++

				for _, id := range []int64{read.ID, pushed.ID} {
					s.Act("replay", id, nil)
					got := s.Next(consumer)
					require.Equal(rt, drawn.Key, got.Key)
					require.Equal(rt, drawn.Value, got.Value)
					require.Equal(rt, own, ownHeaders(rt, got))
				}
			})
		})
	}
}

func TestALetterHasTheDocumentedShape(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	avro, _ := hex.DecodeString("00000000c8066f6b21")
	failedAt := time.Now().Add(-time.Hour).UTC().Truncate(time.Second)
	s.Produce(s.dlt, &kgo.Record{Key: []byte("order-1"), Value: avro, Timestamp: failedAt, Partition: 1, Headers: headers(
		"a=1", "b=2", "a=3", "kafka_dlt-original-topic=orders", "kafka_dlt-original-partition=\x00\x00\x00\x02",
		"kafka_dlt-original-offset=\x00\x00\x00\x00\x00\x00\x01\x31", "kafka_dlt-original-consumer-group=billing",
		"kafka_dlt-exception-cause-fqcn=java.net.SocketTimeoutException", "kafka_dlt-exception-message=Timeout order 17",
	)})
	l := s.Await(1)[0]
	assert.JSONEq(t, fmt.Sprintf(`{
		"id": 1, "state": "open", "group": %q, "title": "SocketTimeoutException: Timeout order <*>", "replays": 0, "attempts": 0,
		"source": {"endpoint": "default", "topic": %q, "partition": 1, "offset": 0},
		"origin": {"endpoint": "default", "topic": "orders", "partition": 2, "offset": 305, "service": "billing"},
		"failure": {"type": "java.net.SocketTimeoutException", "message": "Timeout order 17", "cause": "java.net.SocketTimeoutException: Timeout order 17"},
		"format": "spring", "key": {"text": "order-1"}, "value": {"base64": "AAAAAMgGb2sh"}, "schemaId": 200,
		"decoded": {"problem": "no schema registry is configured; --schema-registry names one"},
		"headers": [
			{"name": "a", "value": {"text": "1"}}, {"name": "b", "value": {"text": "2"}}, {"name": "a", "value": {"text": "3"}},
			{"name": "kafka_dlt-original-topic", "value": {"text": "orders"}},
			{"name": "kafka_dlt-original-partition", "value": {"text": "\u0000\u0000\u0000\u0002"}, "number": "2"},
			{"name": "kafka_dlt-original-offset", "value": {"text": "\u0000\u0000\u0000\u0000\u0000\u0000\u00011"}, "number": "305"},
			{"name": "kafka_dlt-original-consumer-group", "value": {"text": "billing"}},
			{"name": "kafka_dlt-exception-cause-fqcn", "value": {"text": "java.net.SocketTimeoutException"}},
			{"name": "kafka_dlt-exception-message", "value": {"text": "Timeout order 17"}}
		],
		"failedAt": %q, "createdAt": %[4]q, "updatedAt": %[4]q, "history": [{"at": %[4]q, "event": "failed"}]
	}`, l.Group, s.dlt, failedAt.Format(time.RFC3339), l.CreatedAt.Format(time.RFC3339Nano)), s.Do("GET /v1/letters/1", nil).Body)

	replayed := s.replay(1, object{"to": s.orders})
	assert.Equal(t, avro, replayed.Value)
	assert.Equal(t, headers("a=1", "b=2", "a=3"), ownHeaders(t, replayed))
	assert.Regexp(t, `^1-[0-9a-f]{16}-1$`, replayID(replayed))
}

func TestNullEmptyAndNumbersStayAsTheyWere(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	values := [][]byte{nil, {}, []byte("null"), []byte(`{"id":9007199254740993,"amt":1.10,"s":"x"}`)}
	for _, value := range values {
		s.fail(&kgo.Record{Value: value})
	}
	for i, l := range s.Await(len(values)) {
		assert.Equal(t, values[i], rig.Raw(l.Value))
		assert.Equal(t, i == 0, l.Tombstone)
		replayed := s.replay(l.ID, nil)
		assert.Equal(t, values[i], replayed.Value)
		assert.Nil(t, replayed.Key)
	}
}

func TestAConnectLetterWithNullHeadersIsGroupedAndReplayed(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.Produce(s.dlt, &kgo.Record{Headers: headers("x", "y=", "__connect.errors.topic="+s.orders,
		"__connect.errors.exception.class.name=java.lang.NullPointerException", "__connect.errors.exception.message")})
	l := s.Await(1)[0]
	assert.Equal(t, "NullPointerException", l.Title)
	assert.Equal(t, headers("x", "y="), ownHeaders(t, s.replay(l.ID, nil)))
}

func TestAMessageThatKeepsFailingStaysOneLetterAndDoesNotGrow(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	deadLetter := func(r *kgo.Record, cause string) {
		all := slices.Concat(r.Headers, headers("kafka_original-topic="+s.orders, "retry_topic-attempts=\x00\x00\x00\x04"))
		for _, name := range []string{"a.First", "a.Second", cause} {
			all = append(all, headers("kafka_exception-stacktrace="+name+": failed\n"+strings.Repeat("\tat a.B.c(B.java:1)\n", 1000))...)
		}
		s.Produce(s.dlt, &kgo.Record{Key: r.Key, Value: r.Value, Headers: all})
	}
	deadLetter(&kgo.Record{Key: []byte("k"), Value: []byte("v"), Headers: headers("a=1")}, "a.Last")
	first := s.Await(1)[0]
	assert.Equal(t, "Last: failed", first.Title)

	var l api.Letter
	for round, cause := range []string{"a.Last", "a.Last", "a.Last", "a.Last", "a.Another"} {
		replayed := s.replay(1, nil)
		assert.Equal(t, headers("a=1"), ownHeaders(t, replayed))
		assert.Regexp(t, fmt.Sprintf("-%d$", round+1), replayID(replayed))
		deadLetter(replayed, cause)
		l = s.AwaitEvents(1, 3+2*round)
		assert.Equal(t, []any{"open", round + 1}, []any{l.State, l.Replays})
	}
	s.AwaitCount(1)
	assert.Equal(t, append([]string{"failed"}, slices.Repeat([]string{"replayed", "returned"}, 5)...), rig.Events(l))
	assert.Equal(t, "Another: failed", l.Title)
	assert.Equal(t, []string{"a.Last: failed", "a.Another: failed"}, []string{l.History[0].Failure.Cause, l.History[10].Failure.Cause})
	assert.Len(t, s.List("group="+l.Group), 1)
	assert.Empty(t, s.List("group="+first.Group))
}

func TestARecordThatNoLongerFitsStaysOpenAndWhole(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	const limit, framing = 20000, 72
	small := s.Topic("small", 1, "max.message.bytes", fmt.Sprint(limit))
	large := bytes.Repeat([]byte{'x'}, limit-framing-20)
	s.Produce(small, &kgo.Record{Value: large})
	s.fail(text("a", "1"), &kgo.Record{Value: large}, text("c", "3"))
	s.AwaitCount(3)

	s.replay(1, object{"to": small})
	s.Refused(http.StatusBadGateway, "max.message.bytes", rig.Action("replay", 2), object{"to": small})
	s.replay(3, object{"to": small})
	l := s.Get(2)
	assert.Equal(t, "open", l.State)
	assert.Contains(t, l.History[1].Error, "too large")
	assert.Equal(t, large, rig.Raw(l.Value))
	assert.Len(t, s.Records(small), 3)
}

func TestALargeRecordIsTakenAndReplayed(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	big, bigDLT := s.Topic("big", 1, "max.message.bytes", "20000000"), s.Topic("big.DLT", 1, "max.message.bytes", "20000000")
	value := make([]byte, 18<<20)
	_, _ = rand.Read(value)
	producer := s.Connect(kgo.ProducerBatchMaxBytes(20000000), kgo.DefaultProduceTopic(bigDLT))
	require.NoError(t, producer.ProduceSync(t.Context(), text("a", "1"), &kgo.Record{Value: value}, text("c", "3")).FirstErr())

	l := s.Await(3)[1]
	assert.True(t, l.Value.Truncated)
	assert.Equal(t, wire.Origin{Place: wire.Place{Endpoint: "default", Topic: big}, Inferred: true}, l.Origin)
	assert.True(t, bytes.Equal(value, s.replay(l.ID, nil).Value))
}

func TestLettersAreGroupedAndSelected(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	old := time.Now().Add(-48 * time.Hour)
	for i, cause := range []string{"java.net.SocketTimeoutException: Timeout order 17", "java.net.SocketTimeoutException: Timeout order 93", "java.lang.NullPointerException"} {
		f := s.failure()
		f.Stack = "org.springframework.kafka.listener.ListenerExecutionFailedException: Listener failed\nCaused by: " + cause + "\n\tat shop.Billing.charge(Billing.java:7)\n"
		s.Produce(s.dlt, &kgo.Record{Key: []byte{byte(0xfd + i)}, Headers: f.Headers(), Timestamp: old.Add(time.Duration(i) * time.Hour)})
	}
	s.Produce(s.dlt, &kgo.Record{Key: []byte{}})
	letters := s.Await(4)
	var titles []string
	for _, l := range letters {
		titles = append(titles, l.Title)
	}
	assert.Equal(t, []string{
		"SocketTimeoutException: Timeout order <*>", "SocketTimeoutException: Timeout order <*>", "NullPointerException", "No error recorded",
	}, titles)
	s.Act("drop", 2, nil)

	at := url.QueryEscape(letters[2].FailedAt.In(time.FixedZone("", 3600)).Format(time.RFC3339Nano))
	for query, want := range map[string][]int64{
		"": {1, 3, 4}, "state=dropped": {2}, "state=replayed": nil,
		"state=all&group=" + letters[0].Group: {1, 2}, "group=" + letters[2].Group: {3}, "group=" + letters[3].Group: {4},
		"topic=" + s.orders + "&source=" + s.dlt + "&endpoint=default": {1, 3, 4}, "topic=" + s.dlt: nil, "endpoint=eu": nil,
		"service=billing": {1, 3}, "key=%FF": {3}, "key=": {4}, "since=" + at: {3, 4}, "state=all&until=" + at: {1, 2},
	} {
		var got []int64
		for _, l := range s.List(query) {
			got = append(got, l.ID)
		}
		assert.Equal(t, want, got, query)
	}
}
