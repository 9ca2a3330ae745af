package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/redrive/redrive/internal/format"
	"github.com/redrive/redrive/internal/queue"
)

const (
	discoverEvery = 2 * time.Second
	// A broker logs every refusal, so a denied topic is asked for less often.
	askAgainAfter = 5 * time.Second
	silentTooLong = 3 * askAgainAfter
)

// source is a dead-letter topic.
type source struct {
	name string
	// id differs when a topic is deleted and created again. Brokers before 2.8 leave it zero.
	id         sarama.Uuid
	partitions int
	denied     bool
}

// catalog is what discovery last found. The subscriber and the survey share it.
type catalog struct {
	// searching is held during a search; mu guards the results and is never held for long.
	searching sync.Mutex

	mu       sync.Mutex
	sources  []source
	verdicts map[string]verdict
	err      error
	at       time.Time
}

type verdict struct {
	id               sarama.Uuid
	isSource, denied bool
	at               time.Time
}

// Health returns why the cluster cannot be used. It asks the cluster only if nothing else has lately.
func (e *Endpoint) Health(ctx context.Context) error {
	if denied := e.groupDenied.Load(); denied != nil {
		return *denied
	}
	e.catalog.mu.Lock()
	at, err := e.catalog.at, e.catalog.err
	e.catalog.mu.Unlock()
	if time.Since(at) > silentTooLong {
		_, err = e.discover(ctx)
	}
	return err
}

// discover returns the sources, sorted by name. A result is reused for a moment.
func (e *Endpoint) discover(ctx context.Context) ([]source, error) {
	c := &e.catalog
	return await(ctx, func() ([]source, error) {
		c.searching.Lock()
		defer c.searching.Unlock()

		c.mu.Lock()
		before, verdicts, at, err := c.sources, maps.Clone(c.verdicts), c.at, c.err
		c.mu.Unlock()
		if time.Since(at) < discoverEvery/2 {
			return before, err
		}
		sources, newVerdicts, err := e.search(verdicts)

		c.mu.Lock()
		defer c.mu.Unlock()
		if c.at, c.err = time.Now(), err; err != nil {
			return nil, err
		}
		if verdicts == nil || !slices.Equal(before, sources) {
			e.announce(sources)
			if e.config.OnChange != nil {
				e.config.OnChange()
			}
		}
		c.sources, c.verdicts = sources, newVerdicts
		return sources, nil
	})
}

func (e *Endpoint) search(known map[string]verdict) ([]source, map[string]verdict, error) {
	metadata, err := e.metadata(nil)
	if err != nil {
		return nil, nil, err
	}
	var sources []source
	verdicts := map[string]verdict{}
	for _, topic := range metadata.Topics {
		possible, certain := e.names.match(topic.Name)
		if !possible || len(topic.Partitions) == 0 {
			continue
		}
		v, judged := known[topic.Name]
		if settled := v.isSource && !v.denied; !judged || v.id != topic.Uuid || !settled && time.Since(v.at) > askAgainAfter {
			v = e.judge(topic, certain)
		}
		if verdicts[topic.Name] = v; v.isSource {
			sources = append(sources, source{topic.Name, topic.Uuid, len(topic.Partitions), v.denied})
		}
	}
	slices.SortFunc(sources, func(a, b source) int { return strings.Compare(a.name, b.name) })
	return sources, verdicts, nil
}

// judge tries to read a topic. Any failure but a refusal is left for the reader to wait out.
func (e *Endpoint) judge(topic *sarama.TopicMetadata, certain bool) verdict {
	v := verdict{id: topic.Uuid, isSource: certain, at: time.Now()}
	// A function that only surveys or replays has no need to be allowed to read.
	if !e.config.IsDelivered {
		if _, err := e.peek(topic.Name, 0, math.MaxInt64); errors.Is(err, sarama.ErrTopicAuthorizationFailed) {
			v.isSource, v.denied = true, true
			return v
		}
	}
	v.isSource = certain || slices.ContainsFunc(topic.Partitions, func(p *sarama.PartitionMetadata) bool {
		return e.holdsCloudStreamRecords(topic.Name, p.ID)
	})
	return v
}

// holdsCloudStreamRecords looks at both ends of a partition.
func (e *Endpoint) holdsCloudStreamRecords(topic string, partition int32) bool {
	oldest, oldestErr := e.client.GetOffset(topic, partition, sarama.OffsetOldest)
	end, endErr := e.client.GetOffset(topic, partition, sarama.OffsetNewest)
	if oldestErr != nil || endErr != nil || oldest == end {
		return false
	}
	// The last offset may be a transaction's marker.
	return slices.ContainsFunc([]int64{oldest, max(oldest, end-2), end - 1}, func(offset int64) bool {
		deliveries, _ := e.peek(topic, partition, offset)
		return slices.ContainsFunc(deliveries, func(d queue.Delivery) bool { return format.HasCloudStreamHeaders(d.Record) })
	})
}

// peek returns the one batch that holds an offset.
func (e *Endpoint) peek(topic string, partition int32, offset int64) ([]queue.Delivery, error) {
	leader, err := e.client.Leader(topic, partition)
	if err != nil {
		return nil, err
	}
	request := newFetchRequest(0, 1)
	request.AddBlock(topic, partition, offset, 1, anyLeaderEpoch)
	response, err := fetch(leader, request)
	if err != nil {
		_ = e.client.RefreshMetadata(topic)
		return nil, err
	}
	deliveries, _, err := readBlock(response.GetBlock(topic, partition), e.place(topic, partition, offset))
	return deliveries, err
}

func (e *Endpoint) announce(sources []source) {
	for _, s := range sources {
		if s.denied {
			e.log.Warn("skipping a topic that Redrive may not read; grant Read on it", "topic", s.name)
		}
	}
	if names := namesOf(readable(sources)); len(names) > 0 {
		e.log.Info("reading dead-letter topics", "count", len(names), "topics", strings.Join(names, ","))
	} else {
		e.log.Info("no dead-letter topics yet; new ones are found by name, and --topics takes other patterns")
	}
}

// reconsider makes the next search judge a topic again.
func (c *catalog) reconsider(topic string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.verdicts, topic)
}

func (c *catalog) has(topic string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.sources, func(s source) bool { return s.name == topic })
}

func readable(sources []source) []source {
	return slices.DeleteFunc(slices.Clone(sources), func(s source) bool { return s.denied })
}

func namesOf(sources []source) []string {
	names := make([]string, len(sources))
	for i, s := range sources {
		names[i] = s.name
	}
	return names
}

// positionKey names a partition in the store. With the topic's id in it, a recreated topic starts afresh.
func (e *Endpoint) positionKey(s source, partition int32) string {
	return fmt.Sprintf("%s/%s/%s/%d", e.config.Name, s.name, s.id, partition)
}
