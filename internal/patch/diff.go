package patch

import (
	"bytes"
	"encoding/hex"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	indent = "  "
	// Deep nesting makes indentation quadratic. Past this much, JSON is compared as plain text.
	maxIndentation = 64 << 20
)

// Diff returns a unified diff for a person: of indented JSON, of lines, or of hex dumps.
// It is empty only if the bytes are equal.
func Diff(before, after []byte) string {
	if bytes.Equal(before, after) {
		return ""
	}
	if !isText(before) || !isText(after) {
		return unified(hex.Dump(before), hex.Dump(after))
	}
	if from, isJSON := indented(before); isJSON {
		// A change of spacing alone shows only in the text as it is.
		if to, isJSON := indented(after); isJSON && from != to {
			return unified(from, to)
		}
	}
	return unified(string(before), string(after))
}

// isText rules out control characters, which a terminal would obey or hide.
func isText(data []byte) bool {
	return utf8.Valid(data) && !bytes.ContainsFunc(data, func(r rune) bool {
		return unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t'
	})
}

func indented(data []byte) (text string, ok bool) {
	_, value, _ := unframe(data)
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), lenient...)
	for spaces := 0; ; {
		if _, err := decoder.ReadToken(); err != nil {
			break
		}
		if spaces += len(indent) * decoder.StackDepth(); spaces > maxIndentation {
			return "", false
		}
	}
	out := jsontext.Value(bytes.Clone(value))
	if err := out.Indent(jsontext.WithIndent(indent)); err != nil {
		return "", false
	}
	return string(out) + "\n", true
}
