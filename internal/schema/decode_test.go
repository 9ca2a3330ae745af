package schema

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/sr"
	"pgregory.net/rapid"

	_ "github.com/redrive/redrive/tests/property"
	"github.com/redrive/redrive/tests/registry"
)

// The serializers of confluent-kafka 2.16.2 for Python wrote these, for the schemas in testdata.
const (
	avroOrder = "82808080808080200204c3a912bd12edc4f427dfc5ee968bcaf1f88aa60601020400ff04cdcccc3d0000c07f00040262010261000002084f736c6f"

	protobufOrder = "0008ffffffffffffffffff011081808080808080101a0020012a0200ff32109a9999999999b93f000000000000f0ff3a0f0807120b08" +
		"ffffffffffffffffff0142060a044f736c6f4a0808bffb9ecd06100852090881808080808080105a1d0a1b0a016b121632140a0911" +
		"000000000000f03f0a0208000a031a01786800"
	protobufReason = "0402000a046c617465"
)

type decoder func(payload []byte) (string, error)

func unhex(t require.TestingT, text string) []byte {
	data, err := hex.DecodeString(text)
	require.NoError(t, err)
	return data
}

func open(t testing.TB, url string) *Registry {
	r, err := NewRegistry(Config{URL: url})
	require.NoError(t, err)
	return r
}

func decoderOf(t testing.TB, fake *registry.Registry, id int) decoder {
	r := open(t, fake.URL)
	return func(payload []byte) (string, error) {
		decoded, err := r.Decode(t.Context(), registry.Value(id, payload))
		return string(decoded.JSON), err
	}
}

func decoderFor(t testing.TB, kind sr.SchemaType, schema string) decoder {
	fake := registry.Start(t)
	return decoderOf(t, fake, fake.Register(t, "s", kind, schema))
}

func orders(t testing.TB, kind sr.SchemaType) decoder {
	extension, name := ".avsc", "shop.Address"
	if kind == registry.Protobuf {
		extension, name = ".proto", "address.proto"
	}
	read := func(file string) string {
		text, err := os.ReadFile("testdata/" + file + extension)
		require.NoError(t, err)
		return string(text)
	}
	fake := registry.Start(t)
	fake.Register(t, "shop/address", kind, read("address"))
	return decoderOf(t, fake, fake.Register(t, "order", kind, read("order"), registry.Reference{Name: name, Subject: "shop/address", Version: 1}))
}

func (d decoder) gives(t *testing.T, payloadHex, want string) {
	t.Helper()
	got, err := d(unhex(t, payloadHex))
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func (d decoder) refuses(t *testing.T, payload []byte, want error) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := d(payload)
	runtime.ReadMemStats(&after)
	require.ErrorIs(t, err, want)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(32<<20))
}

func TestValuesOfAnotherEncoder(t *testing.T) {
	orders(t, registry.Avro).gives(t, avroOrder, `{"id":9007199254740993,"note":"é","amount":-12345678901234567890.10,`+
		`"at":"2026-03-04T05:06:07.890123Z","due":"1969-12-31","state":"PAID","raw":"AP8=","ratios":[0.1,"NaN"],`+
		`"flags":{"b":true,"a":false},"address":{"city":"Oslo"}}`)
	decoderFor(t, registry.Avro, `"bytes"`).gives(t, "00ff", `"AP8="`)

	protobuf := orders(t, registry.Protobuf)
	protobuf.gives(t, protobufOrder, `{"id":9007199254740993,"serial_number":18446744073709551615,"note":"","state":"PAID","raw":"AP8=",`+
		`"ratios":[0.1,"-Infinity"],"lines":{"7":{"change":-9223372036854775808}},"address":{"city":"Oslo"},`+
		`"at":"2026-03-04T05:06:07.000000008Z","count":9007199254740993,"extra":{"k":[1,null,"x"]},"cash":false}`)
	protobuf.gives(t, "00", `{"id":0,"serial_number":0,"note":null,"state":"NEW","raw":"","ratios":[],"lines":{},`+
		`"address":null,"at":null,"count":null,"extra":null}`)
	protobuf.gives(t, protobufReason, `{"text":"late"}`)

	decoderFor(t, registry.JSON, `{}`).gives(t, "7b226964223a393030373139393235343734303939337d", `{"id":9007199254740993}`)
}

func TestAJSONValueMustBeJSON(t *testing.T) {
	_, err := decoderFor(t, registry.JSON, `{}`)([]byte(`{"secret"`))
	assert.EqualError(t, err, "decode with json schema 1: the value is not JSON")
}

func TestDamagedValuesGiveJSONOrAFixedError(t *testing.T) {
	known := []error{errShort, errTrailing, errOutOfRange, errNotText, errTooLarge, errTooDeep, errNoSuchMessage, errNotProtobuf}
	for kind, sample := range map[sr.SchemaType]string{registry.Avro: avroOrder, registry.Protobuf: protobufOrder} {
		decode := orders(t, kind)
		rapid.Check(t, func(t *rapid.T) {
			payload := unhex(t, sample)
			at := rapid.IntRange(0, len(payload)-1).Draw(t, "at")
			end := min(len(payload), at+rapid.IntRange(0, 3).Draw(t, "removed"))
			got, err := decode(slices.Replace(payload, at, end, rapid.SliceOfN(rapid.Byte(), 0, 3).Draw(t, "inserted")...))
			if err == nil {
				require.True(t, json.Valid([]byte(got)), got)
				return
			}
			require.True(t, slices.ContainsFunc(known, func(k error) bool { return strings.HasSuffix(err.Error(), ": "+k.Error()) }), err)
		})
	}
}

func BenchmarkDecode(b *testing.B) {
	for kind, sample := range map[sr.SchemaType]string{registry.Avro: avroOrder, registry.Protobuf: protobufOrder} {
		decode, payload := orders(b, kind), unhex(b, sample)
		b.Run(kind.String(), func(b *testing.B) {
			for b.Loop() {
				if _, err := decode(payload); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
