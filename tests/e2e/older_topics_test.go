package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/functions/consumer"
	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/tests/rig"
)

func (s *shop) topicStats(topic string) api.TopicStats {
	return rig.Call[api.TopicStats](s.Client, http.StatusOK, "GET /api/dlq/stats/"+topic, nil)
}

func (s *shop) reprocess(source, to string, limit any) api.Reprocessed {
	return rig.Call[api.Reprocessed](s.Client, http.StatusOK, "POST /api/dlq/reprocess", object{"dltTopic": source, "mainTopic": to, "maxRecords": limit, "unknown": 1})
}

// consume runs a consumer of the shop's orders until the test ends.
func (s *shop) consume(config consumer.Config, handle message.NoPublishHandlerFunc) {
	kafka := consumer.Kafka{Brokers: []string{s.Address}}
	publisher, err := kafka.Publisher()
	require.NoError(s.t, err)
	config.Group, config.Publisher = s.Prefix+config.Group, publisher
	c, err := consumer.New(config)
	require.NoError(s.t, err)
	router, err := message.NewRouter(message.RouterConfig{}, nil)
	require.NoError(s.t, err)
	require.NoError(s.t, c.AddHandler(router, s.orders, kafka.Subscriber, handle))

	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(s.t, router.Run(ctx)) })
	s.t.Cleanup(func() {
		stop()
		running.Wait()
		require.NoError(s.t, publisher.Close())
	})
}

func TestTopicsWalkThrough(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	var attempts, handled atomic.Int32
	var mended atomic.Bool
	s.consume(consumer.Config{Group: "booking"}, func(msg *message.Message) error {
		switch attempts.Add(1); {
		case mended.Load():
			handled.Add(1)
			return nil
		case string(msg.Payload) == "not json":
			return consumer.Permanent(errors.New("invalid booking"))
		default:
			return errors.New("no seats")
		}
	})
	s.Produce(s.orders, &kgo.Record{Partition: 1, Value: []byte("not json")}, &kgo.Record{Partition: 2, Key: []byte("k"), Value: []byte(`{"id":9007199254740993,"amt":1.10}`)})
	letters := s.Await(2)
	assert.EqualValues(t, 1+4, attempts.Load(), "once for the error that is not retryable, and three retries for the other")

	stats := s.topicStats(s.dlt)
	assert.JSONEq(t, fmt.Sprintf(`{"topic": %q, "messageCount": 2, "partitionCount": 3, "timestamp": "", "error": null}`, s.dlt),
		withoutTimes(t, s.Do("GET /api/dlq/stats/"+s.dlt, nil).Body))
	assert.Equal(t, stats.MessageCount, rig.Call[map[string]api.TopicStats](s.Client, http.StatusOK, "GET /api/dlq/stats", nil)[s.dlt].MessageCount)
	for range 2 {
		inspected := s.Do("GET /api/dlq/inspect/"+s.dlt, nil).Body
		assert.JSONEq(t, fmt.Sprintf(`[
			{"topic": %[1]q, "partition": 1, "offset": 0, "key": null, "timestamp": %q, "value": null, "valueString": "not json"},
			{"topic": %[1]q, "partition": 2, "offset": 0, "key": "k", "timestamp": %[3]q,
				"value": {"id": 9007199254740993, "amt": 1.10}, "valueString": "{\"id\":9007199254740993,\"amt\":1.10}"}
		]`, s.dlt, letters[0].FailedAt.Format(localTime), letters[1].FailedAt.Format(localTime)), inspected)
		assert.Contains(t, inspected, `"value":{"id":9007199254740993,"amt":1.10}`)
	}

	mended.Store(true)
	assert.JSONEq(t,
		fmt.Sprintf(`{"dltTopic": %q, "mainTopic": %q, "reprocessedCount": 2, "failedCount": 0, "startTime": "", "endTime": "", "error": null}`, s.dlt, s.orders),
		withoutTimes(t, s.Do("POST /api/dlq/reprocess", object{"dltTopic": s.dlt, "mainTopic": s.orders}).Body))
	rig.Eventually(t, "both to be handled", func() bool { return handled.Load() == 2 })
	assert.Zero(t, s.topicStats(s.dlt).MessageCount)
}

// withoutTimes empties each time that is the present in UTC, with no zone.
func withoutTimes(t *testing.T, body string) string {
	return regexp.MustCompile(`"\d{4}-[^"]+"`).ReplaceAllStringFunc(body, func(quoted string) string {
		at, err := time.Parse(`"`+localTime+`"`, quoted)
		require.NoError(t, err)
		assert.WithinDuration(t, time.Now(), at, time.Minute)
		return `""`
	})
}

func TestReprocessMovesOnAndKeepsWhatItSends(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	records := []*kgo.Record{{Key: []byte("0"), Headers: headers("a=1", "b", "a=2")}}
	for n := 1; n < 25; n++ {
		records = append(records, text(strconv.Itoa(n), "v"))
	}
	s.fail(records...)
	s.AwaitCount(25)
	inspect := func(query string) []api.TopicMessage {
		return rig.Call[[]api.TopicMessage](s.Client, http.StatusOK, "GET /api/dlq/inspect/"+s.dlt+query, nil)
	}
	assert.Len(t, inspect(""), 10)
	assert.Len(t, inspect("?maxMessages=2147483647"), 25)
	assert.Empty(t, inspect("?maxMessages=0"))
	assert.Nil(t, inspect("?maxMessages=1")[0].ValueString)

	for _, step := range []struct {
		limit      any
		sent, left int
	}{{0, 0, 25}, {3, 3, 22}, {nil, 10, 12}, {2147483647, 12, 0}, {nil, 0, 0}} {
		result := s.reprocess(s.dlt, s.orders, step.limit)
		assert.Equal(t, []any{step.sent, 0, (*string)(nil)}, []any{result.ReprocessedCount, result.FailedCount, result.Error})
		assert.EqualValues(t, step.left, s.topicStats(s.dlt).MessageCount)
	}
	sent := s.Records(s.orders)
	require.Len(t, sent, 25)
	for n, r := range sent {
		assert.Equal(t, []any{strconv.Itoa(n), int32(2)}, []any{string(r.Key), r.Partition})
	}
	assert.Nil(t, sent[0].Value)
	assert.Equal(t, headers("a=1", "b", "a=2"), ownHeaders(t, sent[0]))
}

func TestConcurrentReprocessCallsSendEachLetterOnce(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.Produce(s.dlt, standard(0, 1200)...)
	s.AwaitCount(1200)
	var sent atomic.Int64
	var racing sync.WaitGroup
	for range 3 {
		racing.Go(func() {
			result := s.reprocess(s.dlt, s.orders, 1000)
			assert.Zero(t, result.FailedCount)
			assert.LessOrEqual(t, result.ReprocessedCount, 1000)
			sent.Add(int64(result.ReprocessedCount))
		})
	}
	racing.Wait()
	assert.EqualValues(t, 1200, sent.Load())
	assert.Len(t, s.Records(s.orders), 1200)
}

func TestTopicErrorsAndMetrics(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	empty := s.Topic("empty.DLT", 2)
	s.fail(text("a", "1"), text("b", "2"), text("c", "3"))
	s.AwaitCount(3)
	s.AwaitSource(empty, caughtUp)

	failed := s.reprocess(s.dlt, s.Prefix+"missing", 2)
	assert.Equal(t, []int{0, 2}, []int{failed.ReprocessedCount, failed.FailedCount})
	assert.Contains(t, *failed.Error, "does not exist")
	assert.Contains(t, *s.reprocess(s.dlt, s.dlt, 1).Error, "not allowed")
	assert.Contains(t, *s.reprocess("typo.DLT", s.orders, 1).Error, "typo.DLT")
	assert.Contains(t, *s.topicStats("typo.DLT").Error, "typo.DLT")
	assert.Nil(t, s.topicStats(empty).Error)
	s.Refused(http.StatusUnprocessableEntity, "mainTopic", "POST /api/dlq/reprocess", object{"dltTopic": s.dlt})
	s.Refused(http.StatusUnprocessableEntity, "maxRecords", "POST /api/dlq/reprocess", object{"dltTopic": s.dlt, "mainTopic": s.orders, "maxRecords": -1})
	s.Refused(http.StatusBadRequest, "unexpected EOF", "POST /api/dlq/reprocess", "{")
	s.Refused(http.StatusUnprocessableEntity, "maxMessages", "GET /api/dlq/inspect/x?maxMessages=ten", nil)

	s.reprocess(s.dlt, s.orders, 1)
	metrics := s.Do("GET /metrics", nil).Body
	for _, line := range []string{
		"kafka_dlq_messages_total 3", "kafka_dlq_reprocessed_total 1", "kafka_dlq_reprocess_failed_total 2",
		fmt.Sprintf("kafka_dlq_messages_count{topic=%q} 2", s.dlt), fmt.Sprintf("kafka_dlq_messages_count{topic=%q} 0", empty),
	} {
		assert.Contains(t, metrics, "\n"+line+"\n")
	}
}
