package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/IBM/sarama"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/queue/lossless"
)

var partitioners = map[queue.Partitioner]sarama.PartitionerConstructor{
	"":            sarama.NewMurmur2Partitioner,
	queue.Murmur2: sarama.NewMurmur2Partitioner,
	queue.FNV1a:   sarama.NewHashPartitioner,
	queue.CRC32:   sarama.NewConsistentCRCHashPartitioner,
}

// parcel is a record on its way, and its receipt, which has its partition.
type parcel struct {
	topic   string
	record  letter.Record
	receipt *queue.Receipt
	// squeezed makes its batch as small as it can be, whatever the endpoint's compression.
	squeezed bool
}

// Patience implements queue.Target. It allows for a broker's own timeout, and for finding the leader.
func (*Endpoint) Patience() time.Duration { return requestTimeout * 3 / 2 }

// Send implements queue.Target. Records get the present time, so that retention does not delete
// an old one at once.
func (e *Endpoint) Send(ctx context.Context, records []queue.Outgoing) []queue.Receipt {
	receipts := make([]queue.Receipt, len(records))
	topics := map[string]*destination{}
	parcels := make([]parcel, 0, len(records))
	for i, out := range records {
		if topics[out.Topic] == nil {
			topics[out.Topic] = e.describe(ctx, out.Topic)
		}
		receipt := &receipts[i]
		if receipt.Partition, receipt.Err = topics[out.Topic].partitionFor(out); receipt.Err == nil {
			parcels = append(parcels, parcel{topic: out.Topic, record: out.Record, receipt: receipt})
		}
	}
	e.dispatch(ctx, parcels)
	return receipts
}

// destination is what a send must know about a topic. It is asked for anew each time, because a
// stale answer would put a key in the wrong partition or overwrite a compacted value.
type destination struct {
	queue.TopicFacts
	err          error
	partitioners map[queue.Partitioner]sarama.Partitioner
}

func (e *Endpoint) describe(ctx context.Context, topic string) *destination {
	d, err := await(ctx, func() (*destination, error) {
		// Only its records show whether such a topic is a source, and this process may not have looked yet.
		if possible, _ := e.names.match(topic); possible {
			if _, err := e.discover(ctx); err != nil {
				return nil, err
			}
			if err := e.Permits(topic); err != nil {
				return nil, err
			}
		}
		if err := e.client.RefreshMetadata(topic); err != nil {
			return nil, err
		}
		partitions, err := e.client.Partitions(topic)
		if err != nil {
			return nil, err
		}
		risk, err := e.compactionRisk(topic)
		return &destination{
			TopicFacts:   queue.TopicFacts{Partitions: int32(len(partitions)), Risk: risk}, //nolint:gosec // Kafka counts them in 32 bits.
			partitioners: map[queue.Partitioner]sarama.Partitioner{},
		}, err
	})
	if err != nil {
		return &destination{err: e.explain(topic, err)}
	}
	return d
}

func (e *Endpoint) compactionRisk(topic string) (risk, err error) {
	switch policy, err := e.topicSetting(topic, "cleanup.policy"); {
	case errors.Is(err, sarama.ErrTopicAuthorizationFailed):
		return fmt.Errorf("%w: %s may be compacted; grant DescribeConfigs on it so that Redrive can tell", queue.ErrNeedsForce, topic), nil
	case strings.Contains(policy, "compact"):
		return fmt.Errorf("%w: %s is compacted, so this old value would overwrite a newer one for its key", queue.ErrNeedsForce, topic), nil
	default:
		return nil, err
	}
}

func (d *destination) partitionFor(out queue.Outgoing) (int32, error) {
	switch {
	case d.err != nil:
		return letter.Unknown, d.err
	case d.Risk != nil && !out.Force:
		return letter.Unknown, d.Risk
	case out.Partition >= 0 && out.Partition < d.Partitions:
		return out.Partition, nil
	}
	if d.partitioners[out.Partitioner] == nil {
		d.partitioners[out.Partitioner] = partitioners[out.Partitioner](out.Topic)
	}
	return placeKey(d.partitioners[out.Partitioner], out.Record.Key, d.Partitions)
}

func placeKey(partitioner sarama.Partitioner, key []byte, partitions int32) (int32, error) {
	return partitioner.Partition(&sarama.ProducerMessage{Key: lossless.Encoder(key)}, partitions)
}

func (e *Endpoint) explain(topic string, err error) error {
	switch {
	case errors.Is(err, sarama.ErrUnknownTopicOrPartition):
		return fmt.Errorf("topic %s does not exist on endpoint %s, and Redrive never creates a destination", topic, e.config.Name)
	case errors.Is(err, sarama.ErrTopicAuthorizationFailed):
		return fmt.Errorf("topic %s refused Redrive; grant Write on it", topic)
	case errors.Is(err, sarama.ErrMessageSizeTooLarge), errors.Is(err, sarama.ErrMessageSetSizeTooLarge):
		return fmt.Errorf("%w for topic %s; raise its max.message.bytes, or set the endpoint's compression", queue.ErrTooLarge, topic)
	case errors.Is(err, sarama.ErrOutOfBrokers):
		return queue.Outage(e.unreachable(err))
	}
	err = fmt.Errorf("send to %s: %w", topic, err)
	if code, fromBroker := errors.AsType[sarama.KError](err); errors.Is(err, queue.ErrForbidden) || fromBroker && !slices.Contains(outages, code) {
		return err
	}
	return queue.Outage(err)
}
