package api

import (
	"bytes"

	"github.com/danielgtaylor/huma/v2"
	jsonv2 "github.com/go-json-experiment/json"
)

// exactJSON refuses what encoding/json would quietly change: text that is not Unicode, and a name
// that comes twice. Huma's validation ignores the case of names, so decoding must as well.
var exactJSON = huma.Format{
	Marshal: huma.DefaultJSONFormat.Marshal,
	Unmarshal: func(data []byte, into any) error {
		return jsonv2.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), into, jsonv2.MatchCaseInsensitiveNames(true))
	},
}
