package e2e_test

import (
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/functions/service"
	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
	"github.com/redrive/redrive/tests/workload"
)

func standard(from, count int) []*kgo.Record {
	records := make([]*kgo.Record, count)
	for i := range records {
		records[i] = workload.Standard(from + i)
	}
	return records
}

func caughtUp(s api.SourceStats) bool { return s.Lag == 0 && s.Problem == "" }

// group returns the default consumer group, from the store's id in the log.
func group(log *rig.Log) string {
	return "redrive-" + regexp.MustCompile(`opened the store.* id=(\w+)`).FindStringSubmatch(log.String())[1]
}

func TestDeadLetterTopicsAreFoundByName(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	n := servers.UniqueName()
	// The other tests' topics, and those that this one left behind on a shared broker.
	existing, err := s.Admin.ListTopics(t.Context())
	require.NoError(t, err)
	s.config.Topics, s.config.Exclude = nil, append(existing.Names(), "t-*", "error.t-*", "staging.*")

	wanted := []string{n + ".DLT", n + "-dlt", n + "a.DLQ", n + "-dlq", n + "b_dlq", "dlq." + n, "DLQ-" + n, "dead-letter-topic-" + n}
	for _, topic := range slices.Concat(wanted, []string{n, n + "-retry", n + "dlq", "error." + n + ".log", "staging." + n + ".DLT"}) {
		s.Produce(s.Create(topic, 1), text("k", "v"))
	}
	cloudStream := s.Create("error."+n+".billing", 2)
	s.start()
	s.AwaitCount(len(wanted))
	assert.Contains(t, s.Log.String(), "reading dead-letter topics")

	s.Produce(cloudStream, &kgo.Record{Partition: 1, Headers: headers("x-original-topic=" + n)})
	letters := s.Await(len(wanted) + 1)
	assert.Equal(t, "billing", letters[len(wanted)].Origin.Service)
	var sources []string
	for _, l := range letters {
		sources = append(sources, l.Source.Topic)
	}
	assert.ElementsMatch(t, append(wanted, cloudStream), sources)
}

func TestNewTopicsAndPartitionsAreReadFromTheirStart(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.fail(text("k", "v"))
	s.AwaitCount(1)
	s.Produce(s.Topic("later.DLT", 1), text("k", "v"))
	s.AwaitCount(2)

	_, err := s.Admin.CreatePartitions(t.Context(), 1, s.dlt)
	require.NoError(t, err)
	rig.Eventually(t, "the new partition", func() bool {
		return s.Connect().ProduceSync(t.Context(), &kgo.Record{Topic: s.dlt, Partition: 3}).FirstErr() == nil
	})
	assert.EqualValues(t, 3, *s.Await(3)[2].Source.Partition)
}

func TestABacklogIsStoredInOrderAndReadingItAgainChangesNothing(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	const count = 3000
	require.NoError(t, s.Connect(kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.DefaultProduceTopic(s.dlt)).
		ProduceSync(t.Context(), standard(0, count)...).FirstErr())
	s.start()
	for i, l := range s.Await(count) {
		require.EqualValues(t, i, *l.Source.Offset)
	}
	s.Act("drop", 1, nil)
	s.failAgain(s.replay(2, object{"to": s.orders}), "billing")
	s.AwaitEvents(2, 3)
	s.Act("replay", 2, object{"to": s.orders})
	before := []api.Letter{s.Get(1), s.Get(2)}
	s.Stop()
	assert.EqualValues(t, count+1, s.Committed(group(s.Log), s.dlt), "a shutdown commits what is stored")

	s.config.Group = s.Prefix + "from-the-start"
	s.start()
	rig.Eventually(t, "the second reading", func() bool { return s.Committed(s.config.Group, s.dlt) == count+1 })
	s.AwaitCount(count)
	for _, l := range before {
		assert.Equal(t, l, s.Get(l.ID))
	}
}

func TestANewStoreRefillsEvenInAnOldGroup(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.config.Group = s.Prefix + "group"
	s.fail(text("k", "1"), text("k", "2"))
	s.start().AwaitCount(2)
	s.Stop()
	require.EqualValues(t, 2, s.Committed(s.config.Group, s.dlt))

	s.config.Store = servers.Redis(t)
	s.start().AwaitCount(2)
}

func TestAbortedTransactionsMakeNoLettersAndNoLag(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	producer := s.Connect(kgo.TransactionalID(s.Prefix), kgo.DefaultProduceTopic(s.dlt))
	transaction := func(value string, end kgo.TransactionEndTry) {
		require.NoError(t, producer.BeginTransaction())
		require.NoError(t, producer.ProduceSync(t.Context(), text("k", value)).FirstErr())
		require.NoError(t, producer.EndTransaction(t.Context(), end))
	}
	for range 3 {
		transaction("committed", kgo.TryCommit)
	}
	transaction("aborted", kgo.TryAbort)
	rig.Eventually(t, "a commit past the markers", func() bool { return s.Committed(group(s.Log), s.dlt) == 8 })
	s.AwaitSource(s.dlt, caughtUp)
	s.AwaitCount(3)

	// A new store meets them all in one fetch, and a good one after them from the same producer.
	transaction("committed", kgo.TryCommit)
	s.config.Store = servers.Redis(t)
	for _, l := range s.start().Await(4) {
		assert.Equal(t, "committed", *l.Value.Text)
	}
}

func TestTheRecordsOfARecreatedTopicAreNew(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.fail(text("k", "1"), text("k", "2"))
	s.AwaitCount(2)

	_, err := s.Admin.DeleteTopic(t.Context(), s.dlt)
	require.NoError(t, err)
	rig.Eventually(t, "the deletion", func() bool { return !s.Exists(s.dlt) })
	s.Create(s.dlt, 3)
	later := time.Now().Add(time.Second)
	records := []*kgo.Record{text("k", "1"), text("k", "2"), text("k", "3")}
	for _, r := range records {
		r.Timestamp, r.Headers = later, s.failure().Headers()
	}
	require.NoError(t, s.Connect(kgo.DefaultProduceTopic(s.dlt)).ProduceSync(t.Context(), records...).FirstErr())
	s.AwaitCount(5)
}

func TestOffsetsThatExpiredUnreadAreRecorded(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	expire := func(before int64) {
		var offsets kadm.Offsets
		offsets.AddOffset(s.dlt, 0, before, -1)
		deleted, err := s.Admin.DeleteRecords(t.Context(), offsets)
		require.NoError(t, err)
		require.NoError(t, deleted.Error())
	}
	s.Produce(s.dlt, standard(0, 5)...)
	expire(3)
	s.start().AwaitCount(2)
	s.Stop()
	assert.NotContains(t, s.Log.String(), "before they were read", "what was gone before Redrive came is not its loss")

	s.Produce(s.dlt, standard(5, 5)...)
	expire(9)
	s.start().AwaitCount(3)
	s.AwaitSource(s.dlt, func(s api.SourceStats) bool { return caughtUp(s) && s.Expired == 4 })
	assert.Contains(t, s.Log.String(), "before they were read")
	assert.Contains(t, s.Do("GET /metrics", nil).Body, fmt.Sprintf(`redrive_source_expired_total{endpoint="default",topic=%q} 4`, s.dlt))
}

func TestWhatCannotBeUnderstoodIsStoredAndBlocksNothing(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.config.Formats = []config.Format{{Name: "ours", Topic: "x-topic", Message: "x-error"}}
	s.config.Services = map[string]string{s.dlt: "named-in-config"}
	s.start()
	s.Produce(s.dlt,
		&kgo.Record{Headers: headers("kafka_dlt-original-topic=\xff\xfe", "redrive-id=1-junk")},
		&kgo.Record{Headers: headers("x-topic="+s.orders, "x-error=card 4111 declined", "a=1", "redrive-id=77-0000000000000001-1")})
	letters := s.Await(2)
	assert.Contains(t, letters[0].Problem, "kafka_dlt-original-topic")
	assert.Equal(t, []string{"ours", "named-in-config"}, []string{letters[1].Format, letters[1].Origin.Service})
	assert.Equal(t, headers("a=1"), ownHeaders(t, s.replay(2, nil)))
	assert.NotContains(t, s.Log.String(), "card 4111", "the log holds no exception text")
}

func TestTwoProcessesShareTheWork(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	second := rig.Start(t, s.config)
	rig.Eventually(t, "a share of the partitions", func() bool { return regexp.MustCompile(`joined.*partitions=[12]`).MatchString(second.Log.String()) })
	s.AwaitSource(s.dlt, caughtUp)
	withoutKafka := rig.Start(t, service.Config{Store: s.config.Store})
	started := time.Now()
	rig.Eventually(t, "a survey by each", func() bool {
		stats := withoutKafka.Stats()
		require.Len(t, stats.Sources, 1, "a process does not erase the endpoints that it does not know")
		return stats.SurveyedAt.After(started.Add(time.Second))
	})
	produce := func(from int) {
		records := standard(from, 300)
		for i, r := range records {
			r.Partition = int32(i % 3)
		}
		s.Produce(s.dlt, records...)
	}
	produce(0)
	second.AwaitCount(300)
	second.Stop()
	produce(300)
	s.AwaitCount(600)
}
