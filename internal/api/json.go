package api

import (
	"bytes"
	"io"

	"github.com/danielgtaylor/huma/v2"
	jsonv2 "github.com/go-json-experiment/json"
)

// plainText is a body that is written as it is.
type plainText string

// exactJSON refuses what encoding/json would quietly change: text that is not Unicode, and a name
// that comes twice. Huma's validation ignores the case of names, so decoding must as well.
var exactJSON = huma.Format{
	Marshal: func(w io.Writer, value any) error {
		if text, isText := value.(plainText); isText {
			_, err := io.WriteString(w, string(text))
			return err
		}
		return huma.DefaultJSONFormat.Marshal(w, value)
	},
	Unmarshal: func(data []byte, into any) error { return decodeJSON(data, into) },
}

func decodeJSON(data []byte, into any, options ...jsonv2.Options) error {
	return jsonv2.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), into, append(options, jsonv2.MatchCaseInsensitiveNames(true))...)
}

// rawJSON is a body that its handler parses.
type rawJSON struct {
	RawBody []byte `contentType:"application/json"`
}

func (a *API) describeBody(post huma.Operation, schema *huma.Schema) {
	a.OpenAPI().Paths[post.Path].Post.RequestBody.Content["application/json"].Schema = schema
}
