package e2e_test

import (
	"hash/crc32"
	"hash/fnv"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/tests/rig"
)

func (s *shop) push(origin object, key string) int64 {
	return s.Push(object{"origin": origin, "key": object{"text": key}, "value": object{"text": "v"}}).ID
}

func TestAReplayLandsOnItsPartitionOrWhereItsKeyBelongs(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	other := s.Topic("other", 7)
	s.config.Routes = []config.Route{
		{Service: config.List{"go"}, To: config.Destination{Topic: other}, Partitioner: "FNV-1a"},
		{Service: config.List{"c"}, To: config.Destination{Topic: other}, Partitioner: "crc32"},
	}
	s.start()
	java := func(key string, partitions int) int32 {
		return int32(kgo.StickyKeyPartitioner(nil).ForTopic("").Partition(text(key, ""), partitions))
	}
	for n := range 5 {
		key := "order-" + strconv.Itoa(n)
		fnv1a := fnv.New32a()
		fnv1a.Write([]byte(key))
		land := func(origin object, body any) int32 { return s.replay(s.push(origin, key), body).Partition }

		assert.EqualValues(t, 2, land(object{"topic": s.orders, "partition": 2}, nil))
		assert.Equal(t, java(key, 3), land(object{"topic": s.orders, "partition": 7}, nil), "the partition is gone")
		assert.Equal(t, java(key, 3), land(object{"topic": s.orders}, nil), "it is not known")
		assert.Equal(t, java(key, 7), land(object{"topic": s.orders, "partition": 2}, object{"to": other}), "it is another topic's")
		assert.Equal(t, max(int32(fnv1a.Sum32())%7, -(int32(fnv1a.Sum32())%7)), land(object{"topic": s.orders, "service": "go"}, nil))
		assert.EqualValues(t, crc32.ChecksumIEEE([]byte(key))%7, land(object{"topic": s.orders, "service": "c"}, nil))
	}
}

func TestAnOldRecordIsReplayedWithANewTime(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	archive := s.Topic("archive.DLT", 1, "retention.ms", "-1")
	daily := s.Topic("daily", 1, "retention.ms", "86400000")
	old := time.Now().AddDate(0, 0, -30).Truncate(time.Millisecond)
	s.Produce(archive, &kgo.Record{Timestamp: old})
	assert.True(t, old.Equal(s.Await(1)[0].FailedAt))
	assert.WithinDuration(t, time.Now(), s.replay(1, object{"to": daily}).Timestamp, time.Minute)
}

func TestARouteReachesOnlyTheServiceThatFailed(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	own := s.Topic("orders-billing", 1)
	s.config.Routes = []config.Route{{Topic: config.List{"*orders"}, Service: config.List{"billing"}, To: config.Destination{Topic: own}}}
	s.start()
	assert.Equal(t, own, s.replay(s.push(object{"topic": s.orders, "service": "billing"}, "k"), nil).Topic)
	assert.Empty(t, s.Records(s.orders))
	assert.Equal(t, s.orders, s.replay(s.push(object{"topic": s.orders, "service": "email"}, "k"), nil).Topic)
	assert.Equal(t, s.orders, s.replay(s.push(object{"topic": s.orders, "service": "billing"}, "k"), object{"to": object{"topic": s.orders}}).Topic)
}

func TestUnsafeDestinationsAreRefused(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	compacted := s.Topic("prices", 1, "cleanup.policy", "compact")
	s.config.Endpoints.Kafka = []config.KafkaEndpoint{{Destinations: config.List{s.Prefix + "*", "__*"}}}
	s.start()
	id := s.push(nil, "k")
	replay := rig.Action("replay", id)

	s.Refused(http.StatusUnprocessableEntity, "no destination", replay, nil)
	for to, words := range map[string]string{
		"__consumer_offsets": "internal", s.dlt: "come straight back", s.Prefix + "future.dlt": "come straight back",
		"redrive.poison": "come straight back", "payments": "not among the destinations", "http://127.0.0.1:1/": "a Kafka topic's name",
	} {
		s.Refused(http.StatusUnprocessableEntity, words, replay, object{"to": to, "force": true})
	}
	s.Refused(http.StatusUnprocessableEntity, "the config has default", replay, object{"to": object{"endpoint": "127.0.0.1:1", "topic": "a"}})
	assert.Equal(t, []string{"failed"}, rig.Events(s.Get(id)))

	s.Refused(http.StatusBadGateway, "does not exist", replay, object{"to": s.Prefix + "missing"})
	assert.Contains(t, s.Get(id).History[1].Error, "does not exist")
	s.Refused(http.StatusConflict, "is compacted", replay, object{"to": compacted})
	assert.Empty(t, s.Records(compacted))
	assert.Equal(t, []string{"failed", "replay-failed"}, rig.Events(s.Get(id)), "asking for force is not a failure")
	s.replay(id, object{"to": compacted, "force": true})
	assert.False(t, s.Exists(s.Prefix+"missing"))
}

func TestStatesChangeAsDocumented(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	id := s.push(object{"topic": s.orders}, "k")
	conflict := func(verb, words string) { s.Refused(http.StatusConflict, words, rig.Action(verb, id), nil) }

	conflict("restore", "the letter is open")
	assert.Equal(t, "dropped", s.Act("drop", id, object{"reason": "a test order"}).State)
	conflict("drop", "the letter is dropped")
	conflict("replay", "restore it first")
	assert.EqualValues(t, 1, s.Stats().Dropped)
	assert.Equal(t, "open", s.Act("restore", id, nil).State)

	statuses := make([]int, 20)
	var racing sync.WaitGroup
	for i := range statuses {
		racing.Go(func() { statuses[i] = s.Do(rig.Action("replay", id), nil).Status })
	}
	racing.Wait()
	assert.ElementsMatch(t, append(slices.Repeat([]int{http.StatusConflict}, 19), http.StatusOK), statuses)
	require.Len(t, s.Records(s.orders), 1)
	conflict("drop", "the letter is replayed")
	conflict("replay", "a forced replay")
	assert.Regexp(t, "-2$", replayID(s.replay(id, object{"force": true})))

	l := s.Get(id)
	assert.Equal(t, []string{"failed", "dropped", "restored", "replayed", "replayed"}, rig.Events(l))
	assert.Equal(t, []string{"local", "a test order"}, []string{l.History[1].By, l.History[1].Reason})
	assert.Equal(t, 2, l.Replays)
	s.Refused(http.StatusNotFound, "no such letter: 99", rig.Action("replay", 99), nil)
}

func TestAReplayCanSendAnEditedValueAndTheOriginalIsKept(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.orders = s.Topic("small", 3, "max.message.bytes", "1000")
	s.start().fail(&kgo.Record{Key: []byte("k"), Value: []byte("broken"), Headers: headers("a=1")})
	s.AwaitCount(1)
	edit := func(value string) object { return object{"value": object{"text": value}} }
	s.Refused(http.StatusUnprocessableEntity, "body.value", rig.Action("replay", 1), object{"value": object{}})
	s.Refused(http.StatusBadGateway, "too large", rig.Action("replay", 1), edit(strings.Repeat("x", 2000)))

	replayed := s.replay(1, edit("mended"))
	assert.Equal(t, []any{"k", "mended", headers("a=1")}, []any{string(replayed.Key), string(replayed.Value), ownHeaders(t, replayed)})
	assert.Regexp(t, "-2$", replayID(replayed), "another value is not a resend")

	s.failAgain(replayed, "billing")
	l := s.AwaitEvents(1, 4)
	assert.Equal(t, []string{"open", "broken", "mended"}, []string{l.State, *l.Value.Text, *l.History[2].Value.Text})
	assert.Equal(t, "broken", string(s.replay(1, nil).Value))
	s.AwaitCount(1)
}

func TestOtherFailuresOfAReplayAreLinkedNotJoined(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.fail(text("k", "v"))
	s.AwaitCount(1)
	replayed := s.replay(1, nil)

	s.failAgain(replayed, "email")
	s.failAgain(&kgo.Record{Topic: s.Prefix + "invoices", Key: replayed.Key, Value: []byte("invoice"), Headers: replayed.Headers}, "billing")
	letters := s.Await(3)
	assert.Equal(t, "replayed", letters[0].State)
	for _, l := range letters[1:] {
		assert.Equal(t, []any{int64(1), 1, 0}, []any{l.LinkedTo, l.Attempts, l.Replays})
	}

	// A consumer that splits a record reports each part with the record's own coordinates.
	s.failAgain(&kgo.Record{Topic: replayed.Topic, Partition: replayed.Partition, Key: replayed.Key, Value: []byte("item"), Headers: replayed.Headers}, "billing")
	assert.Equal(t, "item", *s.Await(4)[3].Value.Text)

	second := s.replay(2, nil)
	assert.Empty(t, ownHeaders(t, second), "Redrive's headers never pile up")
	s.failAgain(second, "audit")
	assert.Equal(t, 2, s.Await(5)[4].Attempts)
}

func TestAPushedReturnIsKnownByWhereTheReplayLanded(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	id := s.push(object{"topic": s.orders, "service": "billing"}, "k")
	consumer := s.Connect(kgo.ConsumeTopics(s.orders))
	var origin object
	// The consumer pushes as soon as it has the record, and so races with the confirmation.
	for round := 1; round <= 10; round++ {
		var replaying sync.WaitGroup
		replaying.Go(func() { s.Act("replay", id, nil) })
		r := s.Next(consumer)
		origin = object{"topic": s.orders, "partition": r.Partition, "offset": r.Offset, "service": "billing"}
		require.Equal(t, id, s.push(origin, "k"))
		replaying.Wait()
		l := s.Get(id)
		require.Equal(t, []any{"open", round}, []any{l.State, l.Replays})
	}

	once := s.With("Idempotency-Key", "once")
	for range 2 {
		assert.Len(t, once.Push(object{"origin": origin, "value": object{"text": "v"}}).History, 22)
	}
	once.Refused(http.StatusUnprocessableEntity, "different message", "POST /v1/letters", object{"origin": origin, "value": object{"text": "w"}})
	assert.NotEqual(t, id, s.push(origin, "another key"), "a recreated topic repeats its offsets")
	origin["service"] = "email"
	assert.Equal(t, id, s.Get(s.push(origin, "k")).LinkedTo)
}

func TestTwoEndpointsCanEachHaveATopicOfOneName(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.config.Endpoints.Kafka = []config.KafkaEndpoint{{Name: "eu", Endpoint: config.List{s.Address}, Group: s.Prefix + "eu"}}
	s.start()
	s.fail(text("k", "v"))
	s.AwaitCount(2)
	eu := s.List("endpoint=eu")
	require.Len(t, eu, 1)
	assert.Equal(t, "eu", s.Act("replay", eu[0].ID, nil).History[1].To.Endpoint)
}
