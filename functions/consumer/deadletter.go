package consumer

import (
	"context"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/IBM/sarama"

	"github.com/redrive/redrive/internal/format"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/post"
	"github.com/redrive/redrive/internal/queue/lossless"
	"github.com/redrive/redrive/internal/wire"
)

const pushTimeout = 30 * time.Second

// DeadLetterTopic returns the name of a topic's dead-letter topic.
func DeadLetterTopic(topic string) string { return topic + ".DLT" }

// Push says how to reach Redrive, for consumers that cannot write a topic.
type Push struct {
	// URL is Redrive's own, such as https://redrive.example.com.
	URL string
	// Token needs the producer role.
	Token string
	// Endpoint is Redrive's name for this consumer's cluster, if it knows several.
	Endpoint string
}

func (p *Push) receiver() (*post.Receiver, error) {
	headers := map[string]string{}
	if p.Token != "" {
		headers["Authorization"] = "Bearer " + strings.TrimSpace(p.Token)
	}
	return post.NewReceiver(strings.TrimSuffix(p.URL, "/")+"/v1/letters", "", headers)
}

func (c *Consumer) deadLetter(ctx context.Context, d *delivery, failure letter.Failure) error {
	origin := letter.Origin{Place: letter.Place{Topic: d.Topic, Partition: d.Partition, Offset: d.Offset}, Service: d.Group}
	send := c.publishDeadLetter
	if c.push != nil {
		send = c.pushDeadLetter
	}
	if err := send(ctx, d, origin, failure); err != nil {
		return err
	}
	c.log.Info("a message failed for good and is now a dead letter", "topic", d.Topic, "partition", d.Partition, "offset", d.Offset)
	return nil
}

func (c *Consumer) publishDeadLetter(ctx context.Context, d *delivery, origin letter.Origin, failure letter.Failure) error {
	record, topic := d.record(), DeadLetterTopic(d.Topic)
	publish := func(ctx context.Context, failure letter.Failure) error {
		dead := record
		dead.Headers = slices.Concat(record.Headers, format.SpringHeaders(origin, failure))
		return c.config.Publisher.Publish(topic, lossless.NewMessage(ctx, dead, d.Partition))
	}
	return c.persist(ctx, topic, func(ctx context.Context) error {
		err := publish(ctx, failure)
		if isTooLarge(err) {
			// The message matters more than the account of its failure.
			return publish(ctx, letter.Failure{Type: failure.Type, Message: clip(failure.Message, 200)})
		}
		return err
	}, nil)
}

func isTooLarge(err error) bool {
	_, refusedByClient := errors.AsType[sarama.ConfigurationError](err)
	return refusedByClient || errors.Is(err, sarama.ErrMessageSizeTooLarge)
}

func (c *Consumer) pushDeadLetter(ctx context.Context, d *delivery, origin letter.Origin, failure letter.Failure) error {
	record := d.record()
	origin.Endpoint = c.config.Push.Endpoint
	// After a crash the message is read and pushed again, and is then known by where it was read.
	identity := letter.PushIdentity("")
	if origin.IsExact() {
		identity = letter.KafkaIdentity(origin.Place, letter.At(d.Timestamp), record)
	}
	key := hex.EncodeToString(identity[:]) + "-" + hex.EncodeToString([]byte(d.Group))
	body := wire.NewLetter{
		Origin:  wire.OriginOf(origin),
		Failure: &wire.Failure{Type: failure.Type, Message: failure.Message, Stack: failure.Stack},
		Key:     wire.BytesOf(record.Key), Value: wire.BytesOf(record.Value), Headers: wire.HeadersOf(record.Headers),
	}
	fallsBack := func(err error) bool { return c.config.Publisher != nil && post.RefusesBody(err) }
	err := c.persist(ctx, "Redrive", func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, pushTimeout)
		defer cancel()
		return c.push.Post(ctx, key, body)
	}, fallsBack)
	if fallsBack(err) {
		c.log.Warn("Redrive refused a dead letter, so it goes to the dead-letter topic", "error", err)
		return c.publishDeadLetter(ctx, d, origin, failure)
	}
	return err
}
