package consumer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/redrive/redrive/internal/pacing"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue/lossless"
)

const (
	retrySuffix = "-retry"
	// A message that is not due after this long goes to the back of the topic. So it delays one
	// behind it, and a rebalance, which sarama gives a minute, by no more than this.
	longestWait = 30 * time.Second
)

// RetryTopic returns the name of a topic's redelivery topic. The suffix never stacks.
func RetryTopic(topic string) string { return strings.TrimSuffix(topic, retrySuffix) + retrySuffix }

// RetryGroup returns the name of the consumer group that reads a group's redeliveries.
func RetryGroup(group string) string { return group + retrySuffix }

// Origin is where a message was first read.
type Origin struct {
	Topic     string
	Partition int32
	Offset    int64
}

type originKey struct{}

// Redelivered reports whether a handler's message came through the redelivery topic, and where it was first read.
func Redelivered(ctx context.Context) (origin Origin, isRedelivery bool) {
	origin, isRedelivery = ctx.Value(originKey{}).(Origin)
	return origin, isRedelivery
}

// ticket goes with a message through the redelivery topic, as JSON in one header.
type ticket struct {
	Group string `json:"group"`
	// These say where the message was first read.
	Topic     string    `json:"topic"`
	Partition int32     `json:"partition"`
	Offset    int64     `json:"offset"`
	Timestamp time.Time `json:"timestamp,omitzero"`

	Redeliveries int       `json:"redeliveries"`
	FirstFailure time.Time `json:"firstFailure"`
	Queued       time.Time `json:"queued"`
	Due          time.Time `json:"due"`
}

// delivery is a message and what has happened to it so far.
type delivery struct {
	ticket
	message *message.Message
}

func (c *Consumer) receive(msg *message.Message) *delivery {
	at := lossless.ReadingOf(msg)
	d := &delivery{message: msg}
	// Anywhere but on its own redelivery topic, a ticket was only copied along with other headers.
	if text := msg.Metadata.Get(lossless.TicketHeader); text != "" && json.Unmarshal([]byte(text), &d.ticket) == nil && RetryTopic(d.Topic) == at.Topic {
		return d
	}
	d.ticket = ticket{Group: c.config.Group, Topic: at.Topic, Partition: at.Partition, Offset: at.Offset}
	if at.Time.Year() <= 9999 {
		d.Timestamp = at.Time.UTC()
	}
	return d
}

// record returns the message as it was first read.
func (d *delivery) record() letter.Record {
	return lossless.WithoutTicket(lossless.RecordOf(d.message))
}

// awaitDue returns false when the message should go to the back of the topic instead, or ctx has ended.
func (d *delivery) awaitDue(ctx context.Context) bool {
	untilDue := time.Until(d.Due)
	if untilDue <= 0 {
		return true
	}
	// The wait counts from when it was written, so that a backlog goes round once in that time.
	patience := min(time.Until(d.Queued.Add(longestWait)), longestWait)
	return pacing.Sleep(ctx, min(untilDue, patience)) && untilDue <= patience
}

// scheduleNext reports whether there is to be another redelivery.
func (d *delivery) scheduleNext(backoff *Backoff) bool {
	now := time.Now().UTC()
	d.FirstFailure = cmp.Or(d.FirstFailure, now)
	delay, again := backoff.next(d.Redeliveries, d.FirstFailure)
	d.Redeliveries, d.Due = d.Redeliveries+1, now.Add(delay)
	return again
}

func (c *Consumer) redeliver(ctx context.Context, d *delivery) error {
	if err := ctx.Err(); errors.Is(err, context.Canceled) {
		return err
	}
	if c.config.Publisher == nil {
		return errors.New("consumer: a redelivery cannot be put back without a Publisher")
	}
	d.Queued = time.Now().UTC()
	text, err := json.Marshal(d.ticket)
	if err != nil {
		return err
	}
	record, topic := d.record(), RetryTopic(d.Topic)
	record.Headers = append(slices.Clip(record.Headers), letter.Header{Name: lossless.TicketHeader, Value: text})
	return c.persist(ctx, topic, func(ctx context.Context) error {
		return c.config.Publisher.Publish(topic, lossless.NewMessage(ctx, record, d.Partition))
	}, isTooLarge)
}
