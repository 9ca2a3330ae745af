package lossless

import (
	"context"
	"slices"
	"time"

	wmkafka "github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/redrive/redrive/internal/letter"
)

// TicketHeader goes with a record through a redelivery topic.
const TicketHeader = letter.HeaderPrefix + "retry"

// WithoutTicket returns a record as it was before any redelivery.
func WithoutTicket(record letter.Record) letter.Record {
	if _, found := record.LastHeader(TicketHeader); found {
		record.Headers = slices.DeleteFunc(slices.Clone(record.Headers), func(h letter.Header) bool { return h.Name == TicketHeader })
	}
	return record
}

// Reading is where a record was read, and its own time.
type Reading struct {
	letter.Place
	Time time.Time
}

type receivedKey struct{}

type received struct {
	Reading
	record letter.Record
}

// Received wraps a record that something other than watermill-kafka has read, for RecordOf and ReadingOf.
func Received(ctx context.Context, record letter.Record, at Reading) *message.Message {
	msg := plainMessage(record)
	msg.SetContext(context.WithValue(ctx, receivedKey{}, received{at, record}))
	return msg
}

// ReadingOf leaves unknown what a message's subscriber does not tell.
func ReadingOf(msg *message.Message) Reading {
	ctx := msg.Context()
	if own, found := ctx.Value(receivedKey{}).(received); found {
		return own.Reading
	}
	at := Reading{Place: letter.InTopic("", message.SubscribeTopicFromCtx(ctx))}
	if partition, fromKafka := wmkafka.MessagePartitionFromCtx(ctx); fromKafka {
		at.Partition = partition
		at.Offset, _ = wmkafka.MessagePartitionOffsetFromCtx(ctx)
		at.Time, _ = wmkafka.MessageTimestampFromCtx(ctx)
	}
	return at
}
