package schema

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json/jsontext"
)

// decodeJSON does not validate against the schema: a value that breaks it is one to look at.
func decodeJSON(payload []byte) ([]byte, error) {
	if !jsontext.Value(payload).IsValid(jsontext.AllowDuplicateNames(true)) {
		return nil, errors.New("the value is not JSON")
	}
	return bytes.Clone(payload), nil
}
