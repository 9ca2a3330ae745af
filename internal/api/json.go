package api

import (
	"bytes"
	"fmt"
	"io"

	"github.com/danielgtaylor/huma/v2"
	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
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
	Unmarshal: func(data []byte, into any) error {
		if err := checkShape(data); err != nil {
			return err
		}
		return decodeJSON(data, into)
	},
}

// Huma first makes a tree of a whole body, in which an empty array takes forty times its two bytes.
const maxJSONTokens, maxJSONDepth = 500_000, 256

// checkShape leaves any mistake of syntax for the decoder to name.
func checkShape(data []byte) error {
	if len(data) <= maxJSONTokens && bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) <= maxJSONDepth {
		return nil
	}
	tokens := jsontext.NewDecoder(bytes.NewBuffer(bytes.TrimPrefix(data, byteOrderMark)), jsontext.AllowDuplicateNames(true))
	for count := 1; ; count++ {
		switch _, err := tokens.ReadToken(); {
		case err != nil:
			return nil //nolint:nilerr // See above.
		case count > maxJSONTokens:
			return fmt.Errorf("the JSON has more than %d names, values and brackets", maxJSONTokens)
		case tokens.StackDepth() > maxJSONDepth:
			return fmt.Errorf("the JSON nests deeper than %d", maxJSONDepth)
		}
	}
}

var byteOrderMark = []byte("\uFEFF")

func decodeJSON(data []byte, into any, options ...jsonv2.Options) error {
	return jsonv2.Unmarshal(bytes.TrimPrefix(data, byteOrderMark), into, append(options, jsonv2.MatchCaseInsensitiveNames(true))...)
}

// rawJSON is a body that its handler parses.
type rawJSON struct {
	RawBody []byte `contentType:"application/json"`
}

func (a *API) describeBody(post huma.Operation, schema *huma.Schema) {
	a.OpenAPI().Paths[post.Path].Post.RequestBody.Content["application/json"].Schema = schema
}
