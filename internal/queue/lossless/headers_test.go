package lossless

import (
	"testing"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/tests/property"
)

func TestAnyHeadersAreUnpackedAsTheyWereAndOnlyForTheirRecord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := letter.Record{Headers: property.Records().Draw(t, "record").Headers}
		record := &sarama.ConsumerMessage{Offset: 305}
		for _, h := range want.Headers {
			record.Headers = append(record.Headers, &sarama.RecordHeader{Key: []byte(h.Name), Value: h.Value})
		}
		packed := []byte(packHeaders(record))
		headers, ok := unpackHeaders(packed, 305)
		require.True(t, ok && want.Equal(letter.Record{Headers: headers}))

		_, ok = unpackHeaders(packed, 306)
		require.False(t, ok)
		_, ok = unpackHeaders(packed[:len(packed)-1], 305)
		require.False(t, ok)
	})
}
