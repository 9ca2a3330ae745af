package rabbit

import (
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/letter"
)

func FuzzFields(f *testing.F) {
	for _, field := range []any{int32(1), 1.5, true, amqp.Decimal{Scale: 1, Value: 2}, amqp.Table{"a": []any{"b", int64(2), nil}}} {
		h := headerOf("h", field)
		f.Add(h.Type, h.Value)
	}
	f.Fuzz(func(t *testing.T, kind string, value []byte) {
		if field, err := fieldOf(letter.Header{Name: "h", Type: kind, Value: value}); err == nil {
			require.NoError(t, amqp.Table{"h": field}.Validate())
		}
	})
}
