package kafka

import (
	"errors"
	"fmt"
	"slices"

	wmkafka "github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/queue/lossless"
)

// PoisonTopic takes the records that Redrive itself cannot handle.
const PoisonTopic = "redrive.poison"

// PoisonPublisher is a Watermill publisher for messages that hold one delivery.
// Poison is rare, so it connects for each and leaves nothing running.
type PoisonPublisher struct {
	endpoint *Endpoint
}

// NewPoisonPublisher returns the publisher for the endpoint's poison topic.
func (e *Endpoint) NewPoisonPublisher() *PoisonPublisher { return &PoisonPublisher{e} }

// Publish creates the topic if it is missing and Redrive may.
func (p *PoisonPublisher) Publish(_ string, messages ...*message.Message) error {
	e := p.endpoint
	// These records exist nowhere else once their source expires.
	created := e.createTopic(PoisonTopic, 1, map[string]*string{"retention.ms": new("-1")})
	settings := *e.client.Config()
	publisher, err := wmkafka.NewPublisher(wmkafka.PublisherConfig{
		Brokers: e.config.Brokers, Marshaler: lossless.Marshaler{}, OverwriteSaramaConfig: &settings,
	}, nil)
	if err != nil {
		return err
	}
	defer publisher.Close()
	for _, msg := range messages {
		if err := publisher.Publish(PoisonTopic, poisoned(msg)); err != nil {
			return errors.Join(err, created)
		}
	}
	return nil
}

// Close implements message.Publisher.
func (*PoisonPublisher) Close() error { return nil }

// poisoned is the record, whole, with where it was read and what went wrong.
func poisoned(msg *message.Message) *message.Message {
	delivery := queue.BatchOf(msg).Deliveries[0]
	record, source := delivery.Record, delivery.Source
	record.Headers = slices.Concat(record.Headers, []letter.Header{
		{Name: letter.HeaderPrefix + "poison-source", Value: fmt.Appendf(nil, "%s/%d/%d", source.Topic, source.Partition, source.Offset)},
		{Name: letter.HeaderPrefix + "poison-reason", Value: []byte(msg.Metadata.Get(middleware.ReasonForPoisonedKey))},
	})
	return lossless.NewMessage(msg.Context(), record, letter.Unknown)
}
