package relay

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/redrive/redrive/functions/consumer"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/pacing"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/queue/lossless"
)

// At a shutdown or a rebalance, a request that has begun gets this long, so that it need not be made twice.
const finishingTime = 5 * time.Second

// Consumer posts the records of some topics to a callback.
type Consumer struct {
	ID     string
	Topics []string
	// Subscribers has one for the topics and, with redeliveries, one for their retry topics.
	Subscribers []message.Subscriber
	Callback    Callback
	// A record that has failed its retries comes again after ReconnectDelay, and up to ReconnectJitter more.
	ReconnectDelay, ReconnectJitter time.Duration
	// DeadLetters, unless it is nil, takes such a record instead, so that its partition moves on.
	DeadLetters *consumer.Consumer
	Metrics     *Metrics
	Log         *slog.Logger
}

// Handle delivers a batch in order. It fails only when ctx ends first.
func (c *Consumer) Handle(ctx context.Context, batch queue.Batch) error {
	finishing, cancel := pacing.WithGrace(ctx, finishingTime)
	defer cancel()
	deliver := c.deliverUntilTaken
	if c.DeadLetters != nil {
		deliver = c.deliverOrGiveUp
	}
	for i := range batch.Deliveries {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := deliver(ctx, finishing, &batch.Deliveries[i]); err != nil {
			return err
		}
		batch.Handled(i)
	}
	return nil
}

func (c *Consumer) deliverUntilTaken(ctx, finishing context.Context, d *queue.Delivery) error {
	for c.post(ctx, finishing, d.Source, d.Record) != nil {
		if !pacing.Sleep(ctx, c.ReconnectDelay+rand.N(c.ReconnectJitter+1)) { //nolint:gosec // Only to spread retries out.
			return ctx.Err()
		}
	}
	return nil
}

func (c *Consumer) deliverOrGiveUp(ctx, finishing context.Context, d *queue.Delivery) error {
	_, err := c.DeadLetters.Middleware(func(msg *message.Message) ([]*message.Message, error) {
		from := d.Source
		if first, isRedelivery := consumer.Redelivered(msg.Context()); isRedelivery {
			from.Topic, from.Partition, from.Offset = first.Topic, first.Partition, first.Offset
		} else if !slices.Contains(c.Topics, from.Topic) {
			c.Log.Warn("a redelivery topic holds a record of another program, which is passed over", "topic", from.Topic)
			return nil, nil
		}
		return nil, c.post(ctx, finishing, from, lossless.WithoutTicket(d.Record))
	})(lossless.Received(ctx, d.Record, lossless.Reading{Place: d.Source, Time: d.Time.Time()}))
	return err
}

func (c *Consumer) post(ctx, finishing context.Context, from letter.Place, record letter.Record) error {
	start := time.Now()
	err := postWithRetries(ctx, finishing, c.Callback, from, record)
	if err != nil && ctx.Err() != nil {
		return err
	}
	c.Metrics.received(from.Topic, from.Partition, len(record.Value), time.Since(start), err)
	if err != nil {
		c.Log.Error("a callback did not take a record", "topic", from.Topic, "partition", from.Partition, "offset", from.Offset, "error", loggable(err))
	}
	return err
}
