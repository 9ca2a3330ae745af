package schema

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math/big"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/avro"
	"pgregory.net/rapid"

	"github.com/redrive/redrive/tests/registry"
)

const avroList = `{"type":"record","name":"a.List","fields":[{"name":"next","type":["null","List"]}]}`

func TestAvroTypes(t *testing.T) {
	for _, c := range []struct{ name, schema, payload, want string }{
		{"recursive", avroList, "0200", `{"next":{"next":null}}`},
		{"sized block", `{"type":"array","items":"int"}`, "03040204020600", `[1,2,3]`},
		{"bad default", `{"type":"record","name":"R","fields":[{"name":"default","type":"int","default":null}]}`, "02", `{"default":1}`},
		{"small decimal", `{"type":"fixed","name":"F","size":1,"logicalType":"decimal","precision":2,"scale":2}`, "ff", `-0.01`},
		{"big decimal", `{"type":"bytes","logicalType":"big-decimal"}`, "06020503", `5e2`},
		{"time of day", `{"type":"int","logicalType":"time-millis"}`, "d20f", `"00:00:01.001"`},
		{"negative time of day", `{"type":"int","logicalType":"time-millis"}`, "01", `-1`},
		{"local time", `{"type":"long","logicalType":"local-timestamp-millis"}`, "02", `"1970-01-01T00:00:00.001"`},
		{"far future", `{"type":"long","logicalType":"timestamp-millis"}`, "feffffffffffffffff01", `9223372036854775807`},
		{"unknown logical type", `{"type":"long","logicalType":"other"}`, "02", `1`},
		{"uuid", `{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}`, "000102030405060708090a0b0c0d0e0f", `"00010203-0405-0607-0809-0a0b0c0d0e0f"`},
	} {
		t.Run(c.name, func(t *testing.T) { decoderFor(t, registry.Avro, c.schema).gives(t, c.payload, c.want) })
	}
}

func TestAvroReferencesMayMeet(t *testing.T) {
	fake := registry.Start(t)
	to := func(name string) registry.Reference { return registry.Reference{Name: name, Subject: name, Version: 1} }
	fake.Register(t, "x.E", registry.Avro, `{"type":"enum","name":"E","namespace":"x","symbols":["A","B"]}`)
	fake.Register(t, "x.L", registry.Avro, `{"type":"record","name":"x.L","fields":[{"name":"l","type":"E"}]}`, to("x.E"))
	fake.Register(t, "y.R", registry.Avro, `{"type":"record","name":"y.R","fields":[{"name":"r","type":"x.E"}]}`, to("x.E"))
	decode := decoderOf(t, fake, fake.Register(t, "either", registry.Avro, `["x.L","y.R"]`, to("x.L"), to("y.R")))
	decode.gives(t, "0000", `{"l":"A"}`)
	decode.gives(t, "0202", `{"r":"B"}`)
}

func TestHostileAvro(t *testing.T) {
	billion := binary.AppendVarint(nil, 1e9)
	for _, c := range []struct {
		name, schema string
		payload      []byte
		want         error
	}{
		{"huge length", `"string"`, billion, errShort},
		{"negative length", `"string"`, []byte{1}, errShort},
		{"a billion nulls", `{"type":"array","items":"null"}`, billion, errTooLarge},
		{"a billion missing numbers", `{"type":"array","items":"long"}`, billion, errShort},
		{"deep", avroList, bytes.Repeat([]byte{2}, 1<<20), errTooDeep},
		{"trailing", `"int"`, []byte{2, 2}, errTrailing},
		{"wide int", `"int"`, binary.AppendVarint(nil, 1<<31), errOutOfRange},
		{"no such branch", `["null","int"]`, []byte{4}, errOutOfRange},
		{"not text", `"string"`, []byte{2, 0xff}, errNotText},
	} {
		t.Run(c.name, func(t *testing.T) { decoderFor(t, registry.Avro, c.schema).refuses(t, c.payload, c.want) })
	}
}

func TestAvroAgreesWithTheLibrarysEncoder(t *testing.T) {
	const schema = `{"type":"record","name":"R","fields":[
		{"name":"Longs","type":{"type":"array","items":"long"}}, {"name":"Text","type":["null","string"]},
		{"name":"Ratio","type":"double"}, {"name":"Data","type":"bytes"},
		{"name":"Amount","type":{"type":"bytes","logicalType":"decimal","precision":30,"scale":3}}]}`
	type record struct {
		Longs  []int64
		Text   *string
		Ratio  float64
		Data   []byte
		Amount json.Number
	}
	encoder, decode := avro.MustParse(schema), decoderFor(t, registry.Avro, schema)
	rapid.Check(t, func(t *rapid.T) {
		want := record{
			rapid.SliceOf(rapid.Int64()).Draw(t, "longs"), rapid.Ptr(rapid.String(), true).Draw(t, "text"),
			rapid.Float64().Draw(t, "ratio"), rapid.SliceOf(rapid.Byte()).Draw(t, "data"),
			json.Number(big.NewRat(rapid.Int64().Draw(t, "amount"), 1000).FloatString(3)),
		}
		payload, err := encoder.Encode(&want)
		require.NoError(t, err)
		text, err := decode(payload)
		require.NoError(t, err)
		var got record
		require.NoError(t, json.Unmarshal([]byte(text), &got))
		require.Equal(t, want, got)
	})
}
