package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"github.com/redrive/redrive/internal/auth"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/list"
	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/store"
)

var topicsAPI = olderAPI{tag: "Dead-letter topics (Spring)"}

const defaultMaxRecords = 10

// TopicStats is how a dead-letter topic stands.
type TopicStats struct {
	Topic          string  `json:"topic"`
	MessageCount   int64   `json:"messageCount"   doc:"Its open letters."`
	PartitionCount int     `json:"partitionCount"`
	Timestamp      string  `json:"timestamp"      doc:"UTC, with no zone."`
	Error          *string `json:"error"`
}

// TopicMessage is an open letter, at its place in the dead-letter topic.
type TopicMessage struct {
	Topic       string  `json:"topic"`
	Partition   int32   `json:"partition"   doc:"-1 for a pushed letter, as is the offset."`
	Offset      int64   `json:"offset"`
	Key         *string `json:"key"`
	Timestamp   string  `json:"timestamp"   doc:"UTC, with no zone."`
	Value       any     `json:"value"       doc:"The value if it is JSON, and otherwise null."`
	ValueString *string `json:"valueString"`
}

// Reprocess asks for a dead-letter topic's oldest letters to be replayed.
type Reprocess struct {
	_          struct{} `additionalProperties:"true"`
	DLTTopic   string   `json:"dltTopic"             minLength:"1"`
	MainTopic  string   `json:"mainTopic"            minLength:"1"`
	MaxRecords *int     `json:"maxRecords,omitempty" minimum:"0"   doc:"10 if it is left out."`
}

// Reprocessed is the outcome.
type Reprocessed struct {
	DLTTopic         string  `json:"dltTopic"`
	MainTopic        string  `json:"mainTopic"`
	ReprocessedCount int     `json:"reprocessedCount"`
	FailedCount      int     `json:"failedCount"`
	StartTime        string  `json:"startTime"        doc:"UTC, with no zone."`
	EndTime          string  `json:"endTime"`
	Error            *string `json:"error"            doc:"Why the first letter that failed did."`
}

// TopicPath is the part of a path that names a dead-letter topic.
type TopicPath struct {
	Topic string `path:"dltTopic" doc:"Pushed letters are under the name http."`
}

type inspectInput struct {
	TopicPath
	MaxMessages int `query:"maxMessages" minimum:"0" default:"10"`
}

func (a *API) addTopicRoutes() {
	register(a, auth.Viewer, topicsAPI.operation("getAllTopicStats", "GET /api/dlq/stats", "Count the open letters of every dead-letter topic"),
		func(ctx context.Context, _ *struct{}) (*answer[map[string]TopicStats], error) {
			stats, err := a.List.Stats(ctx)
			return &answer[map[string]TopicStats]{topicStatsOf(stats)}, err
		})

	register(a, auth.Viewer, topicsAPI.operation("getTopicStats", "GET /api/dlq/stats/{dltTopic}", "Count the open letters of a dead-letter topic"),
		func(ctx context.Context, in *TopicPath) (*answer[TopicStats], error) {
			stats, err := a.List.Stats(ctx)
			return &answer[TopicStats]{statsOfTopic(stats, in.Topic)}, err
		})

	inspect := topicsAPI.operation("inspectTopic", "GET /api/dlq/inspect/{dltTopic}", "Show a dead-letter topic's oldest open letters")
	inspect.Responses = arrayResponse(schemaFor[TopicMessage](a))
	register(a, auth.Viewer, inspect, func(ctx context.Context, in *inspectInput) (*huma.StreamResponse, error) {
		return a.stream(ctx, store.Query{Select: letter.Selection{Source: in.Topic}, Part: store.Whole}, in.MaxMessages, topicMessageOf)
	})

	reprocess := topicsAPI.operation("reprocessTopic", "POST /api/dlq/reprocess", "Replay a dead-letter topic's oldest open letters")
	reprocess.MaxBodyBytes = maxActionBytes
	register(a, auth.Operator, reprocess, a.reprocess)
}

func (a *API) reprocess(ctx context.Context, in *answer[Reprocess]) (*answer[Reprocessed], error) {
	out := Reprocessed{DLTTopic: in.Body.DLTTopic, MainTopic: in.Body.MainTopic, StartTime: localTime(time.Now())}
	stats, err := a.List.Stats(ctx)
	if err != nil {
		return nil, err
	}
	limit := defaultMaxRecords
	if in.Body.MaxRecords != nil {
		limit = *in.Body.MaxRecords
	}
	// What is open now bounds the call, or a consumer that keeps failing could feed it for ever.
	topic := statsOfTopic(stats, out.DLTTopic)
	tally, err := a.Retry.ReplayOldest(ctx, letter.Selection{Source: out.DLTTopic}, min(limit, int(topic.MessageCount)),
		retry.Request{Actor: retry.Actor{By: callerName(ctx)}, To: &retry.Destination{Topic: out.MainTopic}})
	switch {
	case err != nil && tally.Sent == 0:
		return nil, err
	case err != nil:
		out.Error = new(err.Error())
	case tally.Failed > 0:
		out.Error = new(tally.FirstFailure.Error())
	case topic.MessageCount == 0:
		out.Error = topic.Error
	}
	out.ReprocessedCount, out.FailedCount, out.EndTime = tally.Sent, tally.Failed, localTime(time.Now())
	return &answer[Reprocessed]{out}, nil
}

func topicStatsOf(stats list.Stats) map[string]TopicStats {
	now := localTime(time.Now())
	topics := map[string]TopicStats{}
	for topic, open := range stats.OpenBySource {
		topics[topic] = TopicStats{Topic: topic, MessageCount: open, Timestamp: now}
	}
	for _, endpoint := range stats.Endpoints {
		for _, source := range endpoint.Sources {
			t := topics[source.Topic]
			t.Topic, t.Timestamp = source.Topic, now
			t.PartitionCount += source.Partitions
			if problem := cmp.Or(endpoint.Error, source.Problem); problem != "" {
				t.Error = &problem
			}
			topics[source.Topic] = t
		}
	}
	return topics
}

func statsOfTopic(stats list.Stats, topic string) TopicStats {
	if known, found := topicStatsOf(stats)[topic]; found {
		return known
	}
	return TopicStats{Topic: topic, Timestamp: localTime(time.Now()), Error: new(fmt.Sprintf("Redrive knows no dead-letter topic %s", topic))}
}

func topicMessageOf(l *letter.Letter) any {
	text := func(b []byte) *string {
		if b == nil {
			return nil
		}
		return new(string(b))
	}
	m := TopicMessage{
		Topic: l.Source.Topic, Partition: l.Source.Partition, Offset: l.Source.Offset,
		Key: text(l.Record.Key), Timestamp: localTime(l.FailedAt.Time()), ValueString: text(l.Record.Value),
	}
	if value := l.Record.Value; utf8.Valid(value) && json.Valid(value) {
		m.Value = json.RawMessage(value)
	}
	return m
}
