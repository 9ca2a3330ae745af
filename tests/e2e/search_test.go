package e2e_test

import (
	"encoding/hex"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/functions/service"
	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/tests/registry"
	"github.com/redrive/redrive/tests/rig"
)

func (s *shop) find(parameter, value string) (ids []int64) {
	for _, l := range s.List(parameter + "=" + url.QueryEscape(value)) {
		ids = append(ids, l.ID)
	}
	return ids
}

func TestTextAndExpressionsFindLettersByAnyPart(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.fail(text("Key-One", `{"city":"Z\u00fcrich","items":[{"sku":"a","n":2}],"big":18446744073709551615}`),
		&kgo.Record{Value: []byte("plain ÉCLAIR"), Headers: headers("tenant=Acme")}, &kgo.Record{Key: []byte{0xff}})
	s.AwaitCount(3)
	s.Push(object{"value": object{"text": "[1.5]"}, "failure": object{"message": "Disk Full"}})
	for text, want := range map[string][]int64{
		"key-one": {1}, "zürich": {1}, "éclair": {2}, "acme": {2}, "TENANT": {2}, "disk full": {4}, "OrderListener": {1, 2, 3}, "absent": nil,
	} {
		assert.Equal(t, want, s.find("q", text), text)
	}
	for where, want := range map[string][]int64{
		`value.items.exists(i, i.sku == "a" && i.n > 1.5)`: {1}, `value.big == 18446744073709551615u`: {1}, `value.big == 18446744073709551614u`: nil,
		`value.items.filter(i, i.sku in ["a", "b"]).size() == 1 && value.?absent.orValue(1) == 1`: {1},
		`value == null`: {3}, `value[0] < 2`: {4}, `headers.tenant == "Acme"`: {2}, `key == null && text.startsWith("plain")`: {2},
		`value.city != "Oslo"`: {1}, `origin.partition == 2 && origin.service == "billing" && id > 2`: {3},
		`failure.cause.lowerAscii().contains("disk") && source.topic == "http"`: {4}, `failedAt > timestamp("2020-01-01T00:00:00Z") && attempts == 1`: nil,
	} {
		assert.Equal(t, want, s.find("where", where), where)
	}
	scan := rig.Call[api.LetterPage](s.Client, http.StatusOK, "GET /v1/letters?where=value.cty=='Oslo'", nil).Scan
	assert.Equal(t, []int64{4, 4, 4}, []int64{scan.Examined, scan.Of, scan.Undecided})

	digits := "[0,1,2,3,4,5,6,7,8,9]"
	for where, words := range map[string]string{
		`origin.topc == "a"`: "line 1, column 7: undeclared reference", "id > 1 &&\n key = 'a'": "line 2, column 6: a comparison is written ==",
		`id + 1`: "must be true or false", `text.matches("(")`: "line 1, column 14", `id == "1"`: "no matching overload",
		`text.replace("", text) == ""`: "replace is not offered", `[[text, text]].exists(a, a == a)`: "only constants", `text.matches(text)`: "written out",
		`[1].map(a, a + a) == []`: "undeclared", `optional.of(text).optMap(a, a + a).hasValue()`: "undeclared",
		strings.Repeat("(", 100) + "true" + strings.Repeat(")", 100):             "recursion",
		strings.Repeat(digits+".all(x, ", 8) + "id > 0" + strings.Repeat(")", 8): "cost limit",
	} {
		s.Refused(http.StatusUnprocessableEntity, words, "GET /v1/letters?where="+url.QueryEscape(where), nil)
	}
}

func TestSchemaValuesAreDecodedForReadingAndSearchAndNeverChanged(t *testing.T) {
	t.Parallel()
	schemas, s := registry.Start(t), newShop(t)
	s.config.SchemaRegistry.URL = schemas.URL
	avro := schemas.Register(t, "a", registry.Avro, `{"type":"record","name":"O","fields":[{"name":"id","type":"long"}]}`)
	proto := schemas.Register(t, "p", registry.Protobuf, `syntax = "proto3"; message O { int64 id = 1; }`)
	json := schemas.Register(t, "j", registry.JSON, `{}`)
	stored := [][]byte{
		registry.Value(avro, []byte{0x82, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x20}),
		registry.Value(proto, []byte{0, 8, 0x81, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x10}),
		registry.Value(json, []byte(`{"id":9007199254740993}`)),
	}
	for _, value := range stored {
		s.fail(&kgo.Record{Value: value})
	}
	s.start().AwaitCount(3)
	assert.Equal(t, []int64{1, 2, 3}, s.find("where", "value.id == 9007199254740993"))
	assert.Equal(t, []int64{1, 2, 3}, s.find("q", "9007199254740993"))
	assert.Empty(t, s.find("where", "value.id == 9007199254740992"))
	for i, kind := range []string{"avro", "protobuf", "json"} {
		assert.Equal(t, &api.Decoded{Type: kind, Text: `{"id":9007199254740993}`}, s.Get(int64(i+1)).Decoded)
		assert.Equal(t, stored[i], s.replay(int64(i+1), nil).Value)
	}
	assert.Equal(t, registry.Value(json, []byte(`{"id":1}`)), s.replay(3, `{"force": true, "patch": {"id": 1}}`).Value)
	s.Refused(http.StatusUnprocessableEntity, "not JSON", rig.Action("replay", 1), `{"force": true, "patch": {"id": 1}}`)
}

func TestAnAvroValueIsKeptAndReplayedWhileTheRegistryIsDown(t *testing.T) {
	t.Parallel()
	schemas, s := registry.Start(t), newShop(t)
	s.config.SchemaRegistry.URL = schemas.URL
	s.alertTo().config.Alerts.Rules = []service.AlertRule{{Name: "ok", Select: &service.Selection{Where: "value == 'ok!'"}}}
	schemas.Down()
	value, err := hex.DecodeString("00000000c8066f6b21")
	require.NoError(t, err)
	s.fail(&kgo.Record{Value: value})
	s.start().AwaitCount(1)
	l := s.Get(1)
	assert.EqualValues(t, 200, l.SchemaID)
	assert.NotNil(t, l.Value.Base64)
	assert.Contains(t, l.Decoded.Problem, "registry")
	assert.EqualValues(t, 1, s.Plan(object{"action": "drop", "select": object{"where": "value == 'ok!'"}}).Preview.Scan.Undecoded)
	assert.Contains(t, awaitAlert(s.Client, "ok").Summary, "cannot be evaluated")
	assert.EqualValues(t, 1, s.RunJob(replayAll(nil)).Done)
	assert.Equal(t, value, s.Records(s.orders)[0].Value)
}
