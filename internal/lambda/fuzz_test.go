package lambda

import (
	"testing"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
)

func FuzzKafkaRecords(f *testing.F) {
	f.Add([]byte(`{"topic": "a", "partition": 1, "offset": 2, "timestamp": 3, "key": "aw==", "value": "%%%", "headers": [{"a": [-61, 171]}, {"b": null}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var record kafkaRecord
		if jsonv2.Unmarshal(text, &record) == nil {
			delivery := record.delivery("default")
			require.Equal(t, record.Offset, delivery.Source.Offset)
			if delivery.Record.Value == nil && delivery.Problem == "" {
				require.Contains(t, []string{"", "null"}, string(record.Value), "only null is a tombstone")
			}
		}
	})
}
