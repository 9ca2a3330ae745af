package schema

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

func requireJSONOrError(t *testing.T, schema *compiled, payload []byte) {
	if decoded, err := schema.decode(payload); err == nil {
		require.True(t, json.Valid(decoded), "%q", decoded)
	}
}

func FuzzAvro(f *testing.F) {
	f.Add(avroList, []byte{2, 0})
	f.Add(`{"type":"map","values":["null",{"type":"bytes","logicalType":"decimal","precision":4,"scale":2},{"type":"array","items":"double"}]}`, []byte("\x02\x02a\x02\x02\xff\x00"))
	f.Fuzz(func(t *testing.T, text string, payload []byte) {
		if schema, err := compileAvro(text, nil); err == nil {
			requireJSONOrError(t, schema, payload)
		}
	})
}

func FuzzProtobuf(f *testing.F) {
	schema, err := compileProtobuf(f.Context(), proto3+`import "google/protobuf/timestamp.proto"; import "confluent/type/decimal.proto";
		message M { map<string, M> m = 1; repeated sint64 n = 2; bytes b = 3; float f = 4; google.protobuf.Timestamp t = 5; confluent.type.Decimal d = 6; message N { M m = 1; } }`, nil)
	require.NoError(f, err)
	f.Add([]byte("\x00\x0a\x05\x0a\x01a\x12\x00\x10\x01\x2a\x02\x08\x01\x32\x05\x0a\x01\x6e\x18\x02"))
	f.Add([]byte("\x04\x00\x00\x0a\x00"))
	f.Fuzz(func(t *testing.T, payload []byte) { requireJSONOrError(t, schema, payload) })
}
