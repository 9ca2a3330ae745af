package patch

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzPatches(f *testing.F) {
	const value = `{"a": [1.10, {"b/c": null}], "d": "é"}`
	f.Add([]byte(`{"a": null, "e": {"f": 9007199254740993}}`), []byte(value))
	f.Add([]byte(`[{"op": "move", "from": "/a/1/b~1c", "path": "/a/-"}, {"op": "test", "path": "/a/0", "value": 1.1}, {"op": "copy", "from": "", "path": "/d"}]`), []byte(value))
	f.Fuzz(func(t *testing.T, document, value []byte) {
		p, err := Parse(document)
		if err != nil {
			return
		}
		before := bytes.Clone(value)
		after, err := p.Apply(value)
		if require.Equal(t, before, value); err == nil {
			require.True(t, json.Valid(bytes.TrimPrefix(after, []byte("\ufeff"))), "%q", after)
			require.Equal(t, bytes.Equal(before, after), Diff(before, after) == "")
		}
	})
}
