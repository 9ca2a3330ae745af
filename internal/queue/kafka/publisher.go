package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/queue/lossless"
)

// CompanionPublisher is a Watermill publisher for topics that go with others, as a dead-letter topic
// does. It creates a topic that is missing if Redrive may.
type CompanionPublisher struct {
	endpoint *Endpoint
	// models has the topic that each takes its partitions and its size limit from.
	models map[string]string
}

// NewCompanionPublisher takes each topic's model.
func (e *Endpoint) NewCompanionPublisher(models map[string]string) *CompanionPublisher {
	return &CompanionPublisher{endpoint: e, models: models}
}

// Publish implements message.Publisher.
func (p *CompanionPublisher) Publish(topic string, messages ...*message.Message) error {
	for _, msg := range messages {
		if err := p.publish(topic, msg); err != nil {
			return err
		}
	}
	return nil
}

func (p *CompanionPublisher) publish(topic string, msg *message.Message) error {
	e := p.endpoint
	ctx, cancel := context.WithTimeout(msg.Context(), e.Patience())
	defer cancel()
	partitions, err := await(ctx, func() ([]int32, error) { return p.ensure(topic) })
	if err != nil {
		return err
	}
	out := parcel{topic: topic, receipt: &queue.Receipt{}}
	out.record, out.receipt.Partition = lossless.Outgoing(msg)
	out.receipt.Partition = max(out.receipt.Partition, 0) % int32(len(partitions)) //nolint:gosec // Kafka counts them in 32 bits.
	e.dispatch(ctx, []parcel{out})
	if errors.Is(out.receipt.Err, queue.ErrTooLarge) {
		// A topic's limit is on compressed bytes, so the record may have fitted its own only that way.
		out.squeezed = true
		e.dispatch(ctx, []parcel{out})
	}
	if errors.Is(out.receipt.Err, queue.ErrTooLarge) {
		// This is how functions/consumer knows it.
		return fmt.Errorf("raise max.message.bytes of %s: %w", topic, sarama.ErrMessageSizeTooLarge)
	}
	return out.receipt.Err
}

// ensure returns a topic's partitions.
func (p *CompanionPublisher) ensure(topic string) ([]int32, error) {
	partitions, err := p.endpoint.client.Partitions(topic)
	if !errors.Is(err, sarama.ErrUnknownTopicOrPartition) {
		return partitions, err
	}
	if err := p.create(topic); err != nil {
		return nil, fmt.Errorf("create the topic %s: %w", topic, err)
	}
	return p.endpoint.client.Partitions(topic)
}

func (p *CompanionPublisher) create(topic string) error {
	// A record that fitted its own topic has to fit this one, with the account of its failure.
	const sizeLimit, failureBytes = "max.message.bytes", 32 << 10
	e := p.endpoint
	partitions, err := e.client.Partitions(p.models[topic])
	if err != nil {
		return err
	}
	settings := map[string]*string{}
	limit, _ := e.topicSetting(p.models[topic], sizeLimit)
	if bytes, err := strconv.ParseInt(limit, 10, 31); err == nil {
		settings[sizeLimit] = new(strconv.FormatInt(bytes+failureBytes, 10))
	}
	return e.createTopic(topic, int32(len(partitions)), settings) //nolint:gosec // Kafka counts them in 32 bits.
}

// Close implements message.Publisher.
func (*CompanionPublisher) Close() error { return nil }
