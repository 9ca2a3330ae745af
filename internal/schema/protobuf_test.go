package schema

import (
	"bytes"
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/redrive/redrive/tests/registry"
)

const proto3 = `syntax = "proto3"; `

func TestProtobufSchemas(t *testing.T) {
	for _, c := range []struct{ name, schema, payload, want string }{
		{"unknown field and symbol", proto3 + `enum E { A = 0; } message M { E e = 1; }`, "0008071001", `{"e":7,"@unknown":"EAE="}`},
		{
			"proto2", `message M { required int32 a = 1; optional int32 b = 2 [default = 5]; optional group G = 3 { repeated int32 c = 4; } }`,
			"001b200120021c", `{"a":null,"b":5,"g":{"c":[1,2]}}`,
		},
		{
			"spelled-out map entry",
			proto3 + `message M { repeated .M.TagsEntry tags = 1; message TagsEntry { option map_entry = true; string key = 1; int32 value = 2; } }`,
			"000a050a01611001", `{"tags":{"a":1}}`,
		},
		{
			"imports without references",
			proto3 + `import "confluent/meta.proto"; import "confluent/type/decimal.proto"; import "google/type/date.proto";
			message M {
				confluent.type.Decimal d = 1 [(confluent.field_meta) = {params: [{key: "scale", value: "2"}]}];
				google.type.Date on = 2 [json_name = "other"];
			}`,
			"000a050a016e180212021003", `{"d":1.10,"on":{"year":0,"month":3,"day":0}}`,
		},
		{"borrowed name", proto3 + `package google.protobuf; message Timestamp { string seconds = 1; }`, "00", `{"seconds":""}`},
	} {
		t.Run(c.name, func(t *testing.T) { decoderFor(t, registry.Protobuf, c.schema).gives(t, c.payload, c.want) })
	}
}

func TestADescriptorInBase64WithoutJSONNames(t *testing.T) {
	file := protodesc.ToFileDescriptorProto(durationpb.File_google_protobuf_duration_proto)
	for _, field := range file.GetMessageType()[0].GetField() {
		field.JsonName = nil
	}
	binary, err := proto.Marshal(file)
	require.NoError(t, err)
	decoderFor(t, registry.Protobuf, base64.StdEncoding.EncodeToString(binary)).gives(t, "000801", `{"seconds":1,"nanos":0}`)
}

func TestBadProtobufSchemas(t *testing.T) {
	for _, schema := range []string{
		`message {`,
		`import "other.proto"; message M {}`,
		`message M { int32 a = 1; M b = 1; }`,
		`message M { repeated AEntry a = 1; message AEntry { option map_entry = true; } }`,
	} {
		_, err := decoderFor(t, registry.Protobuf, proto3+schema)([]byte{0})
		assert.ErrorContains(t, err, "compile schema 1: ", schema)
	}
}

func TestHostileProtobuf(t *testing.T) {
	decode := decoderFor(t, registry.Protobuf, proto3+`message M { repeated M more = 1; repeated int32 numbers = 2; string text = 3; }`)
	var deep []byte
	for range maxDepth + 1 {
		deep = protowire.AppendBytes([]byte{0x0a}, deep)
	}
	for name, c := range map[string]struct {
		message []byte
		want    error
	}{
		"huge length":    {protowire.AppendVarint([]byte{0x1a}, 1<<40), errNotProtobuf},
		"wrong type":     {[]byte{0x18, 1}, errNotProtobuf},
		"not text":       {[]byte{0x1a, 1, 0xff}, errNotProtobuf},
		"trailing":       {[]byte{0x10, 1, 0}, errNotProtobuf},
		"open groups":    {bytes.Repeat([]byte{0x23}, 1<<20), errNotProtobuf},
		"deep":           {deep, errTooDeep},
		"empty messages": {bytes.Repeat([]byte{0x0a, 0}, 1<<20), errTooLarge},
		"packed":         {protowire.AppendBytes([]byte{0x12}, make([]byte, 2<<20)), errTooLarge},
	} {
		t.Run(name, func(t *testing.T) { decode.refuses(t, append([]byte{0}, c.message...), c.want) })
	}
	for _, indexes := range []string{"", "01", "0202", "0201", "040000", "feffffff0f"} {
		decode.refuses(t, unhex(t, indexes), errNoSuchMessage)
	}
}
