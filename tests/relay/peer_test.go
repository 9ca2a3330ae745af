package relay_test

import (
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/tests/servers"
)

func (s *site) write(topic string, records ...record) {
	if servers.AreReal {
		s.writeWithKcat(topic, records...)
		return
	}
	all := make([]*kgo.Record, len(records))
	for i, r := range records {
		if all[i] = (&kgo.Record{Partition: r.Partition, Value: []byte(r.Value)}); r.Key != "" {
			all[i].Key = []byte(r.Key)
		}
		for _, h := range r.Headers {
			name, value, _ := strings.Cut(h, "=")
			all[i].Headers = append(all[i].Headers, kgo.RecordHeader{Key: name, Value: []byte(value)})
		}
	}
	s.Produce(topic, all...)
}

func (s *site) read(topic string) (records []record) {
	if servers.AreReal {
		return s.readWithKcat(topic)
	}
	for _, read := range s.Records(topic) {
		r := record{Partition: read.Partition, Key: string(read.Key), Value: string(read.Value)}
		for _, h := range read.Headers {
			r.Headers = append(r.Headers, h.Key+"="+string(h.Value))
		}
		records = append(records, r)
	}
	return records
}
