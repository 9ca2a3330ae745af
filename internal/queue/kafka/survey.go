package kafka

import (
	"context"
	"fmt"

	"github.com/IBM/sarama"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
)

// Survey implements queue.Surveyor. Records of a transaction that is still open are not lag.
func (e *Endpoint) Survey(ctx context.Context, positions map[string]letter.Position) ([]queue.SourceStatus, error) {
	sources, err := e.discover(ctx)
	if err != nil {
		return nil, err
	}
	return await(ctx, func() ([]queue.SourceStatus, error) {
		if open := readable(sources); len(open) > 0 {
			// A topic that this fails for has no offsets below, and is reported so.
			_ = e.client.RefreshMetadata(namesOf(open)...)
		}
		starts, ends := e.offsets(readable(sources), sarama.OffsetOldest), e.offsets(readable(sources), sarama.OffsetNewest)

		statuses := make([]queue.SourceStatus, len(sources))
		for i, s := range sources {
			status := &statuses[i]
			status.Topic, status.Partitions = s.name, s.partitions
			isRead := !e.config.IsDelivered
			for partition := range int32(s.partitions) { //nolint:gosec // Kafka counts them in 32 bits.
				position, known := positions[e.positionKey(s, partition)]
				if delivered, found := positions[DeliveredKey(e.place(s.name, partition, 0))]; found && delivered.Offset >= position.Offset {
					position.Offset, known = delivered.Offset, true
				}
				isRead = isRead || known
				status.Expired += position.Expired
				status.ExpiredAt = max(status.ExpiredAt, position.ExpiredAt)

				at := topicPartition{s.name, partition}
				read := max(position.Offset, starts[at])
				status.Read, status.Ends = append(status.Read, read), append(status.Ends, ends[at])
				if end, answered := ends[at]; answered {
					status.Lag += max(0, end-read)
				} else {
					status.Problem = "a partition has no leader that answers"
				}
			}
			switch {
			case s.denied:
				status.Problem, status.Denied = "Redrive may not read this topic", true
			case e.groupDenied.Load() != nil:
				status.Problem = "Redrive may not use its consumer group"
			case !isRead && status.Lag > 0:
				status.Problem = "nothing has read this topic; it needs an event source mapping"
			}
		}
		return statuses, nil
	})
}

// DeliveredKey names a partition's position when something else reads it, and does not tell the topic's id.
func DeliveredKey(at letter.Place) string {
	return fmt.Sprintf("%s/%s/delivered/%d", at.Endpoint, at.Topic, at.Partition)
}

type topicPartition struct {
	topic     string
	partition int32
}

// offsets asks each leader once, and leaves out the partitions that got no answer.
func (e *Endpoint) offsets(sources []source, which int64) map[topicPartition]int64 {
	requests := map[*sarama.Broker]*sarama.OffsetRequest{}
	for _, s := range sources {
		partitions, _ := e.client.WritablePartitions(s.name)
		for _, partition := range partitions {
			leader, err := e.client.Leader(s.name, partition)
			if err != nil {
				continue
			}
			if requests[leader] == nil {
				requests[leader] = sarama.NewOffsetRequest(e.client.Config().Version)
				requests[leader].IsolationLevel = sarama.ReadCommitted
			}
			requests[leader].AddBlock(s.name, partition, which, 1)
		}
	}
	offsets := map[topicPartition]int64{}
	for leader, request := range requests {
		response, err := ask(leader, func(b *sarama.Broker) (*sarama.OffsetResponse, error) { return b.GetAvailableOffsets(request) })
		if err != nil {
			continue
		}
		for topic, blocks := range response.Blocks {
			for partition, block := range blocks {
				if codeError(block.Err) == nil {
					offsets[topicPartition{topic, partition}] = block.Offset
				}
			}
		}
	}
	return offsets
}
