// Package lossless carries Kafka records through watermill-kafka, whose own marshaler drops the key,
// turns null into empty, and loses the order and the repeats of headers.
package lossless

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/IBM/sarama"
	wmkafka "github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/redrive/redrive/internal/letter"
)

// headersKey holds a received record's exact headers. It is metadata, because the subscriber
// replaces a message's context after unmarshaling it.
const headersKey = letter.HeaderPrefix + "headers"

// Marshaler reads and writes ordinary messages as watermill-kafka's default does. But RecordOf can
// recover what it read, and it writes a message from NewMessage exactly.
type Marshaler struct{}

// Unmarshal implements wmkafka.Unmarshaler.
func (Marshaler) Unmarshal(record *sarama.ConsumerMessage) (*message.Message, error) {
	msg, err := wmkafka.DefaultMarshaler{}.Unmarshal(record)
	if err != nil {
		return nil, err
	}
	msg.Metadata.Set(headersKey, packHeaders(record))
	return msg, nil
}

// Marshal implements wmkafka.Marshaler.
func (Marshaler) Marshal(topic string, msg *message.Message) (*sarama.ProducerMessage, error) {
	// Handlers pass contexts on to the messages that they make, and those are not this record.
	if out, isExact := msg.Context().Value(outgoingKey{}).(outgoing); isExact && out.message == msg {
		return ProducerMessage(topic, out.partition, out.record), nil
	}
	record, err := wmkafka.DefaultMarshaler{}.Marshal(topic, Plain(msg))
	if err == nil {
		record.Partition = letter.Unknown
	}
	return record, err
}

type outgoingKey struct{}

type outgoing struct {
	message   *message.Message
	record    letter.Record
	partition int32
}

// NewMessage wraps a record for a publisher. One without this marshaler gets as much as a Watermill
// message can hold. The partition may be letter.Unknown.
func NewMessage(ctx context.Context, record letter.Record, partition int32) *message.Message {
	msg := plainMessage(record)
	msg.SetContext(context.WithValue(ctx, outgoingKey{}, outgoing{msg, record, partition}))
	return msg
}

// Outgoing returns what NewMessage was given.
func Outgoing(msg *message.Message) (record letter.Record, partition int32) {
	if out, isExact := msg.Context().Value(outgoingKey{}).(outgoing); isExact && out.message == msg {
		return out.record, out.partition
	}
	return RecordOf(msg), letter.Unknown
}

func plainMessage(record letter.Record) *message.Message {
	msg := message.NewMessage("", record.Value)
	for _, h := range record.Headers {
		if h.Name == wmkafka.UUIDHeaderKey {
			msg.UUID = string(h.Value)
		} else {
			msg.Metadata.Set(h.Name, string(h.Value))
		}
	}
	return msg
}

// RecordOf returns the record behind a received message, as far as its subscriber kept it.
func RecordOf(msg *message.Message) letter.Record {
	if own, found := msg.Context().Value(receivedKey{}).(received); found {
		return own.record
	}
	record := letter.Record{Value: msg.Payload}
	record.Key, _ = wmkafka.MessageKeyFromCtx(msg.Context())
	offset, _ := wmkafka.MessagePartitionOffsetFromCtx(msg.Context())
	if exact, ok := unpackHeaders([]byte(msg.Metadata.Get(headersKey)), offset); ok {
		record.Headers = exact
		return record
	}
	if msg.UUID != "" {
		record.Headers = []letter.Header{{Name: wmkafka.UUIDHeaderKey, Value: []byte(msg.UUID)}}
	}
	for _, name := range slices.Sorted(maps.Keys(msg.Metadata)) {
		if name != headersKey {
			record.Headers = append(record.Headers, letter.Header{Name: name, Value: []byte(msg.Metadata[name])})
		}
	}
	return record
}

// Plain returns a copy of a message without the exact headers, so that a handler which passes its
// metadata on does not pass those on too.
func Plain(msg *message.Message) *message.Message {
	plain := message.NewMessageWithContext(msg.Context(), msg.UUID, bytes.Clone(msg.Payload))
	maps.Copy(plain.Metadata, msg.Metadata)
	delete(plain.Metadata, headersKey)
	return plain
}
