package queues_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/workload"
)

func TestKafka(t *testing.T) {
	conform(t, func(t *testing.T) *broker {
		k := rig.NewKafka(t)
		b := &broker{config: k.Config(), origin: k.Topic("orders", 1), dlq: k.Topic("orders.DLT", 1), carriesNull: true}
		b.fail = func(m message) {
			failure := workload.StandardFailure(0)
			failure.Topic, failure.Partition = b.origin, 0
			record := &kgo.Record{Value: []byte(m.value), Headers: failure.Headers()}
			for name, value := range m.headers {
				record.Headers = append(record.Headers, kgo.RecordHeader{Key: name, Value: []byte(value)})
			}
			k.Produce(b.dlq, record)
		}
		consumer := k.Connect(kgo.ConsumeTopics(b.origin))
		b.next = func() message {
			record := k.Next(consumer)
			m := message{string(record.Value), map[string]string{}}
			for _, h := range record.Headers {
				m.headers[h.Key] = string(h.Value)
			}
			return m
		}
		return b
	})
}
