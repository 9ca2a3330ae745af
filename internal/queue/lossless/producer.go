package lossless

import (
	"github.com/IBM/sarama"

	"github.com/redrive/redrive/internal/letter"
)

// ProducerMessage converts a record for a sarama producer that uses NewPartitioner.
func ProducerMessage(topic string, partition int32, record letter.Record) *sarama.ProducerMessage {
	out := &sarama.ProducerMessage{Topic: topic, Partition: partition, Key: Encoder(record.Key), Value: Encoder(record.Value)}
	for _, h := range record.Headers {
		out.Headers = append(out.Headers, sarama.RecordHeader{Key: []byte(h.Name), Value: h.Value})
	}
	return out
}

// Encoder keeps a null a null: sarama tells by the interface, not by the slice.
func Encoder(b []byte) sarama.Encoder {
	if b == nil {
		return nil
	}
	return sarama.ByteEncoder(b)
}

// NewPartitioner uses a message's partition if the topic has it, and otherwise places the key as Java does.
func NewPartitioner(topic string) sarama.Partitioner {
	return partitioner{sarama.NewMurmur2Partitioner(topic)}
}

type partitioner struct {
	sarama.Partitioner
}

func (p partitioner) Partition(msg *sarama.ProducerMessage, partitions int32) (int32, error) {
	if msg.Partition >= 0 && msg.Partition < partitions {
		return msg.Partition, nil
	}
	return p.Partitioner.Partition(msg, partitions)
}

// Configure changes those of sarama's defaults that lose, skip or misplace records.
func Configure(s *sarama.Config) {
	s.Producer.RequiredAcks = sarama.WaitForAll
	s.Producer.Return.Successes = true
	s.Producer.Partitioner = NewPartitioner
	// The broker decides what is too large. By itself, sarama refuses more than 1 MiB.
	s.Producer.MaxMessageBytes = int(sarama.MaxRequestSize) - 1
	s.Consumer.IsolationLevel = sarama.ReadCommitted
	s.Consumer.Offsets.Initial = sarama.OffsetOldest
	s.Consumer.Return.Errors = true
}
