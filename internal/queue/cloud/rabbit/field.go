package rabbit

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/wire"
)

// headerOf writes an AMQP field as text with its type beside it, so that it reads well, means
// something on another broker, and goes back as it came. A table or an array is a JSON list of headers.
func headerOf(name string, field any) letter.Header {
	h := letter.Header{Name: name}
	var inner []letter.Header
	switch value := field.(type) {
	case nil:
	case string:
		if h.Value = append([]byte{}, value...); !utf8.ValidString(value) {
			h.Type = "string"
		}
	case []byte:
		h.Type, h.Value = "bytes", append([]byte{}, value...)
	case time.Time:
		h.Type, h.Value = "timestamp", fmt.Append(nil, value.Unix())
	case amqp.Decimal:
		h.Type, h.Value = "decimal", fmt.Appendf(nil, "%de-%d", value.Value, value.Scale)
	case amqp.Table:
		h.Type = "table"
		for _, name := range slices.Sorted(maps.Keys(value)) {
			inner = append(inner, headerOf(name, value[name]))
		}
	case []any:
		h.Type = "array"
		for _, item := range value {
			inner = append(inner, headerOf("", item))
		}
	default:
		h.Type, h.Value = fmt.Sprintf("%T", value), fmt.Append(nil, value)
	}
	if h.Type == "table" || h.Type == "array" {
		h.Value, _ = json.Marshal(wire.HeadersOf(inner)) //nolint:errchkjson // Headers always have a JSON form.
	}
	return h
}

var errNotItsType = errors.New("is not of the type that it names")

var scalars = map[string]func([]byte) (any, error){
	"bool": scalar[bool], "int8": scalar[int8], "uint8": scalar[uint8], "int16": scalar[int16], "uint16": scalar[uint16],
	"int32": scalar[int32], "uint32": scalar[uint32], "int64": scalar[int64], "float32": scalar[float32], "float64": scalar[float64],
}

func scalar[T any](text []byte) (any, error) { return parse[T](text) }

func parse[T any](text []byte) (value T, err error) {
	if _, err := fmt.Sscan(string(text), &value); err != nil {
		return value, errNotItsType
	}
	return value, nil
}

// fieldOf takes a header without a type, or with another broker's, for text if it is, and else for bytes.
func fieldOf(h letter.Header) (any, error) {
	switch {
	case h.Value == nil:
		return nil, nil
	case scalars[h.Type] != nil:
		return scalars[h.Type](h.Value)
	case h.Type == "timestamp":
		seconds, err := parse[int64](h.Value)
		return time.Unix(seconds, 0), err
	case h.Type == "decimal":
		var decimal amqp.Decimal
		_, err := fmt.Sscanf(string(h.Value), "%de-%d", &decimal.Value, &decimal.Scale)
		return decimal, err
	case h.Type == "table", h.Type == "array":
		return collectionOf(h)
	case h.Type == "string", h.Type != "bytes" && utf8.Valid(h.Value):
		return string(h.Value), nil
	default:
		return h.Value, nil
	}
}

func collectionOf(h letter.Header) (any, error) {
	var items []wire.Header
	if json.Unmarshal(h.Value, &items) != nil {
		return nil, errNotItsType
	}
	table, array := amqp.Table{}, make([]any, len(items))
	for i, item := range items {
		inner, err := item.Decode()
		if err == nil {
			array[i], err = fieldOf(inner)
		}
		if err != nil {
			return nil, errNotItsType
		}
		table[inner.Name] = array[i]
	}
	if h.Type == "array" {
		return array, nil
	}
	return table, nil
}
