// Package e2e_test uses Redrive as its users do: through Kafka, HTTP and the command line.
package e2e_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/functions/service"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/workload"
)

func TestMain(m *testing.M) { rig.Main(m) }

type object = map[string]any

// shop is a topic of orders, its dead-letter topic, and a Redrive that reads that.
type shop struct {
	*rig.Kafka
	*rig.Redrive
	t           *testing.T
	config      service.Config
	orders, dlt string
}

// newShop does not start Redrive yet.
func newShop(t *testing.T) *shop {
	k := rig.NewKafka(t)
	return &shop{Kafka: k, t: t, config: k.Config(), orders: k.Topic("orders", 3), dlt: k.Topic("orders.DLT", 3)}
}

func openShop(t *testing.T) *shop { return newShop(t).start() }

func (s *shop) start() *shop {
	s.Redrive = rig.Start(s.t, s.config)
	return s
}

func (s *shop) failure() workload.Failure {
	f := workload.StandardFailure(0)
	f.Topic, f.Partition, f.Offset = s.orders, 2, 305
	return f
}

// fail writes records to the dead-letter topic as Spring would.
func (s *shop) fail(records ...*kgo.Record) {
	for _, r := range records {
		r.Headers = append(r.Headers, s.failure().Headers()...)
	}
	s.Produce(s.dlt, records...)
}

// failAgain dead-letters a replayed record in a consumer group.
func (s *shop) failAgain(replayed *kgo.Record, group string) {
	f := s.failure()
	f.Topic, f.Partition, f.Offset, f.Group = replayed.Topic, replayed.Partition, replayed.Offset, group
	s.Produce(s.dlt, &kgo.Record{Key: replayed.Key, Value: replayed.Value, Headers: slices.Concat(replayed.Headers, f.Headers())})
}

// replay replays a letter and returns the record as a consumer sees it.
func (s *shop) replay(id int64, body any) *kgo.Record {
	s.t.Helper()
	l := s.Act("replay", id, body)
	require.Equal(s.t, "replayed", l.State)
	to := l.History[len(l.History)-1].To
	records := s.Records(to.Topic)
	i := slices.IndexFunc(records, func(r *kgo.Record) bool { return r.Partition == *to.Partition && r.Offset == *to.Offset })
	require.GreaterOrEqual(s.t, i, 0, "the history says where it landed")
	return records[i]
}

func text(key, value string) *kgo.Record { return &kgo.Record{Key: []byte(key), Value: []byte(value)} }

// headers takes "name=value", or "name" for a null value.
func headers(pairs ...string) (all []kgo.RecordHeader) {
	for _, pair := range pairs {
		name, value, hasValue := strings.Cut(pair, "=")
		h := kgo.RecordHeader{Key: name}
		if hasValue {
			h.Value = []byte(value)
		}
		all = append(all, h)
	}
	return all
}

// ownHeaders checks that a replay ends with Redrive's header, and returns the others.
func ownHeaders(t require.TestingT, r *kgo.Record) []kgo.RecordHeader {
	require.NotEmpty(t, r.Headers)
	require.Equal(t, "redrive-id", r.Headers[len(r.Headers)-1].Key)
	return append([]kgo.RecordHeader(nil), r.Headers[:len(r.Headers)-1]...)
}

func replayID(r *kgo.Record) string { return string(r.Headers[len(r.Headers)-1].Value) }
