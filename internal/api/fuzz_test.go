package api

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzBodies(f *testing.F) {
	f.Add([]byte(`{"action": "replay", "select": {"key": {"base64": "/w=="}, "since": "2027-01-02T07:00:00Z", "where": "value.a > 1"}, "to": {"topic": "a"},
		"patch": [{"op": "remove", "path": "/a"}], "key": "k", "setHeaders": [{"name": "a", "value": null}], "canary": 1, "canaryWait": "1d"}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var body NewJob
		if exactJSON.Unmarshal(text, &body) != nil {
			return
		}
		if spec, err := body.spec(); err == nil && spec.Canary != nil {
			require.LessOrEqual(t, spec.Canary.Wait, maxCanaryWait)
		}
	})
}

func FuzzOpaquePushes(f *testing.F) {
	f.Add([]byte(`{"message": "a\u00e9\ud800", "exception": "b"}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		if message, _, err := readOpaquePush(body); err == nil {
			require.NotNil(t, message)
		}
	})
}
