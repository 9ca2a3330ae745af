package search

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"strconv"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/redrive/redrive/internal/format"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/schema"
)

var errNoRegistry = errors.New("no schema registry is configured; --schema-registry names one")

// Registries has each endpoint's schema registry. The one under "" serves those that have none.
type Registries map[string]*schema.Registry

// Decode returns a letter's key or value as JSON, or nil if it does not name a schema.
func (r Registries) Decode(ctx context.Context, l *letter.Letter, part []byte) (*schema.Decoded, error) {
	if _, hasSchema := format.SchemaID(part); !hasSchema {
		return nil, nil
	}
	registry := cmp.Or(r[l.Origin.Endpoint], r[l.Source.Endpoint], r[""])
	if registry == nil {
		return nil, errNoRegistry
	}
	decoded, err := registry.Decode(ctx, part)
	if err != nil {
		return nil, err
	}
	return &decoded, nil
}

// candidate is a letter under examination. Its value is decoded and parsed only if it has to be.
type candidate struct {
	*letter.Letter
	// decode returns nil for what it cannot.
	decode                  func(part []byte) []byte
	undecoded, registryDown bool
	value                   *any
}

func newCandidate(ctx context.Context, l *letter.Letter, registries Registries) *candidate {
	c := &candidate{Letter: l}
	c.decode = func(part []byte) []byte {
		decoded, err := registries.Decode(ctx, l, part)
		c.registryDown = c.registryDown || errors.Is(err, schema.ErrUnavailable)
		// A key that is a binary number starts as one with a schema does.
		if c.undecoded = c.undecoded || err != nil && bytes.Equal(part, l.Record.Value); decoded == nil {
			return nil
		}
		return decoded.JSON
	}
	return c
}

var lenientJSON = jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// exactNumbers keeps whole numbers from passing through a float, which holds only 53 bits.
var exactNumbers = jsonv2.JoinOptions(lenientJSON, jsonv2.WithUnmarshalers(jsonv2.UnmarshalFromFunc(func(decoder *jsontext.Decoder, into *any) error {
	if decoder.PeekKind() != jsontext.KindNumber {
		return errors.ErrUnsupported
	}
	text, err := decoder.ReadValue()
	*into = numberOf(string(text))
	return err
})))

func numberOf(text string) any {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return n
	}
	// What is too large becomes infinite.
	n, _ := strconv.ParseFloat(text, 64)
	return n
}

var errNotJSON = errors.New("the value is not JSON")

// parsedValue is null for a tombstone.
func (c *candidate) parsedValue() (any, error) {
	if c.value != nil {
		return *c.value, nil
	}
	text := c.decode(c.Record.Value)
	if text == nil {
		_, text = format.SplitSchemaID(c.Record.Value)
	}
	var value any
	if c.Record.Value != nil && jsonv2.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &value, exactNumbers) != nil || c.Damaged {
		return nil, errNotJSON
	}
	c.value, c.undecoded = &value, false
	return value, nil
}
