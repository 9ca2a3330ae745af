package format

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/letter"
)

func FuzzHeaders(f *testing.F) {
	set := NewSet()
	names := slices.Sorted(maps.Keys(set.markers))
	for _, format := range builtin {
		names = append(names, format.Partition, format.Offset, format.Service, letter.ReplayIDHeader)
	}
	for first := range byte(len(names)) {
		f.Add([]byte{first, first + 1, first + 2}, []byte("orders|\x00\x00\x00\x02|1-00000000000000ff-1"))
	}
	f.Fuzz(func(t *testing.T, picks, values []byte) {
		record := letter.Record{Value: []byte("v")}
		for i, value := range bytes.Split(values, []byte("|")) {
			if i < len(picks) {
				record.Headers = append(record.Headers, letter.Header{Name: names[int(picks[i])%len(names)], Value: value})
			}
		}
		reading := set.Read(letter.InTopic("default", "orders.DLT"), record)
		require.Equal(t, record.Headers, reading.Record.Headers)
		require.GreaterOrEqual(t, min(int64(reading.Origin.Partition), reading.Origin.Offset), int64(letter.Unknown))
		require.Subset(t, record.Headers, set.Strip(record.Headers))
		if id, found := record.ReplayID(); found {
			require.Positive(t, id.Number)
		}
	})
}

func FuzzEnvelopes(f *testing.F) {
	f.Add([]byte(`{"topic": "orders", "partition": 1, "offset": 2, "key": "k", "value": {"a": 1.10}, "headers": {"a": "b"}}`))
	f.Add([]byte(`{"service": "billing", "topic": "orders", "payload": "{}", "exceptionInfo": "a.B: c"}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if record, _, isEntry := ReadOpaque(text); !isEntry {
			require.True(t, bytes.Equal(text, record.Value))
		}
		if report, err := ReadReport(text); err == nil {
			require.Len(t, report.UUID(), 36)
		}
	})
}
