// Package transfer exports and imports letters as JSON Lines, with nothing lost.
package transfer

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
	"github.com/redrive/redrive/internal/wire"
)

// formatVersion is on every line, so that a file can be cut, filtered and joined.
const formatVersion = 1

// line is a letter, or one of the other parts.
type line struct {
	Redrive int `json:"redrive"`

	*letter.Letter
	// LinkedTo finds the letter of the link in a store where it has another id.
	LinkedTo *letter.Identity `json:"linkedTo,omitzero"`

	// An export of a whole store has these around its letters.
	Begin *begin     `json:"begin,omitzero"`
	Audit *auditLine `json:"audit,omitzero"`
	End   *end       `json:"end,omitzero"`
	// Next ends a part of an export, and is the cursor for the next part.
	Next string `json:"next,omitzero"`
}

type begin struct {
	Store string `json:"store"`
	// Positions were read before any letter, so the export has all that they say is stored.
	Positions map[string]letter.Position `json:"positions"`
}

type auditLine struct {
	Number int64 `json:"number"`
	store.AuditEntry
}

type end struct {
	Store   string `json:"store"`
	Letters int64  `json:"letters"`
}

func encodeText(e *jsontext.Encoder, text string) error { return e.WriteToken(jsontext.String(text)) }

func encodeBytes(e *jsontext.Encoder, b []byte) error {
	if b == nil {
		return e.WriteToken(jsontext.Null)
	}
	name, text := "text", string(b)
	if !utf8.Valid(b) {
		name, text = "base64", base64.StdEncoding.EncodeToString(b)
	}
	return errors.Join(e.WriteToken(jsontext.BeginObject), encodeText(e, name), encodeText(e, text), e.WriteToken(jsontext.EndObject))
}

func decodeBytes(d *jsontext.Decoder, into *[]byte) error {
	var encoded *wire.Bytes
	err := jsonv2.UnmarshalDecode(d, &encoded)
	if err == nil {
		*into, err = encoded.Decode()
	}
	return err
}

func fromText[T any](parse func(string) (T, error)) *jsonv2.Unmarshalers {
	return jsonv2.UnmarshalFromFunc(func(d *jsontext.Decoder, into *T) error {
		token, err := d.ReadToken()
		if err == nil && token.Kind() != jsontext.KindString {
			err = errors.New("it must be a string")
		}
		if err == nil {
			*into, err = parse(token.String())
		}
		return err
	})
}

// Bytes are as in the API, and so is any text that is not UTF-8. Marks are strings, since many tools round 64-bit numbers.
var (
	encoding = jsonv2.JoinOptions(jsonv2.Deterministic(true), jsonv2.WithMarshalers(jsonv2.JoinMarshalers(
		jsonv2.MarshalToFunc(encodeBytes),
		jsonv2.MarshalToFunc(func(e *jsontext.Encoder, text string) error {
			if utf8.ValidString(text) {
				return encodeText(e, text)
			}
			return encodeBytes(e, []byte(text))
		}),
		jsonv2.MarshalToFunc(func(e *jsontext.Encoder, at letter.Instant) error {
			return encodeText(e, at.Time().Format(time.RFC3339Nano))
		}),
		jsonv2.MarshalToFunc(func(e *jsontext.Encoder, id letter.Identity) error { return encodeText(e, hex.EncodeToString(id[:])) }),
		jsonv2.MarshalToFunc(func(e *jsontext.Encoder, mark uint64) error { return encodeText(e, fmt.Sprintf("%016x", mark)) }),
	)))

	decoding = jsonv2.JoinOptions(jsonv2.RejectUnknownMembers(true), jsonv2.WithUnmarshalers(jsonv2.JoinUnmarshalers(
		jsonv2.UnmarshalFromFunc(decodeBytes),
		jsonv2.UnmarshalFromFunc(func(d *jsontext.Decoder, into *string) error {
			if d.PeekKind() != jsontext.KindBeginObject || d.StackDepth() > maxDepth {
				return errors.ErrUnsupported
			}
			var b []byte
			err := decodeBytes(d, &b)
			*into = string(b)
			return err
		}),
		fromText(letter.ParseInstant),
		fromText(func(text string) (id letter.Identity, err error) {
			if decoded, _ := hex.DecodeString(text); len(decoded) == len(id) && len(text) == 2*len(id) {
				return letter.Identity(decoded), nil
			}
			return id, errors.New("it must be 32 hexadecimal digits")
		}),
		fromText(func(text string) (uint64, error) {
			mark, err := strconv.ParseUint(text, 16, 64)
			if err != nil {
				return 0, errors.New("it must be 16 hexadecimal digits")
			}
			return mark, nil
		}),
	)))
)

// No line nests deeper than this.
const maxDepth = 8

func (l *line) encode() ([]byte, error) {
	l.Redrive = formatVersion
	encoded, err := jsonv2.Marshal(l, encoding)
	return append(encoded, '\n'), err
}

// decodeLine's errors name a place and never quote a value.
func decodeLine(text []byte) (*line, error) {
	l := &line{}
	err := jsonv2.Unmarshal(text, l, decoding)
	if syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err); isSyntax {
		return nil, fmt.Errorf("it is not JSON from byte %d on; each line must be one whole object, and a .gz file has to be unpacked", syntax.ByteOffset+1)
	}
	switch wrong, _ := errors.AsType[*jsonv2.SemanticError](err); {
	case l.Redrive > formatVersion:
		return nil, fmt.Errorf("its format is version %d, and this Redrive reads up to %d; upgrade Redrive", l.Redrive, formatVersion)
	case wrong != nil && errors.Is(wrong.Err, jsonv2.ErrUnknownName):
		return nil, fmt.Errorf("%.100s is not a field of an export", wrong.JSONPointer)
	case wrong != nil && wrong.Err != nil:
		return nil, fmt.Errorf("%.100s: %w", wrong.JSONPointer, wrong.Err)
	case wrong != nil:
		return nil, fmt.Errorf("%.100s has the wrong type", cmp.Or(string(wrong.JSONPointer), "it"))
	case err != nil:
		return nil, err
	case l.Redrive < 1:
		return nil, errors.New(`it lacks "redrive": 1, so it is not from an export`)
	case l.Letter != nil:
		return l, l.Adopt()
	case l.Begin == nil && l.Audit == nil && l.End == nil && l.Next == "":
		return nil, errors.New("it holds no letter")
	default:
		return l, nil
	}
}
