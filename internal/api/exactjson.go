package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// unmarshalExact refuses text that encoding/json would quietly change to U+FFFD.
func unmarshalExact(data []byte, into any) error {
	if !utf8.Valid(data) || hasLoneSurrogate(data) {
		return errors.New(`the body is not valid Unicode in UTF-8; send other bytes as {"base64": "..."}`)
	}
	return json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), into)
}

func hasLoneSurrogate(data []byte) bool {
	const escapeLength = len(`\ud800`)
	escaped := func(at []byte) rune {
		if len(at) < escapeLength || at[0] != '\\' || at[1] != 'u' {
			return 0
		}
		code, _ := strconv.ParseUint(string(at[2:escapeLength]), 16, 16)
		return rune(code)
	}
	for {
		i := bytes.IndexByte(data, '\\')
		if i < 0 || i+2 > len(data) {
			return false
		}
		first := escaped(data[i:])
		switch {
		case !utf16.IsSurrogate(first):
			data = data[i+2:]
		case utf16.DecodeRune(first, escaped(data[i+escapeLength:])) == utf8.RuneError:
			return true
		default:
			data = data[i+2*escapeLength:]
		}
	}
}
