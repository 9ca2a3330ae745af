package format

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/redrive/redrive/internal/letter"
)

// Opaque is the format of a letter that was pushed as one string.
const Opaque = "dlq-push"

// entry is a Kafka record written as JSON, which is what such a string often holds.
type entry struct {
	Topic     string         `json:"topic"`
	Partition *int32         `json:"partition"`
	Timestamp jsontext.Value `json:"timestamp"`
	Value     jsontext.Value `json:"value"`
	Key       jsontext.Value `json:"key"`
	Offset    *int64         `json:"offset"`
	// Encoding is "base64" when the key or the value is not text. Both are then encoded.
	Encoding string `json:"encoding,omitempty"`
}

// ReadOpaque takes a message for the value, unless it is a Kafka entry.
func ReadOpaque(message []byte) (record letter.Record, origin letter.Origin, isEntry bool) {
	origin.Place = letter.InTopic("", "")
	whole := letter.Record{Value: message}
	var e entry
	if jsonv2.Unmarshal(message, &e) != nil || e.Topic == "" || len(e.Topic) > letter.MaxNameLength {
		return whole, origin, false
	}
	// Some writers leave out a null, so a tombstone may have no value.
	hasCoordinates := e.Partition != nil && e.Offset != nil
	if e.Value == nil && !hasCoordinates {
		return whole, origin, false
	}
	// An application's own message may have a topic and a value too, but then has other fields, or no coordinates.
	if (!hasCoordinates || e.Value == nil) && jsonv2.Unmarshal(message, new(entry), jsonv2.RejectUnknownMembers(true)) != nil {
		return whole, origin, false
	}
	record = letter.Record{Key: textOf(e.Key), Value: textOf(e.Value)}
	for _, part := range []*[]byte{&record.Key, &record.Value} {
		if e.Encoding == "base64" && *part != nil {
			var err error
			if *part, err = base64.StdEncoding.AppendDecode([]byte{}, *part); err != nil {
				return whole, origin, false
			}
		}
	}
	origin.Topic = e.Topic
	if e.Partition != nil {
		origin.Partition = max(*e.Partition, letter.Unknown)
	}
	if e.Offset != nil {
		origin.Offset = max(*e.Offset, letter.Unknown)
	}
	return record, origin, true
}

// textOf returns a string's text, nil for null or for nothing, and any other JSON exactly as it was written.
func textOf(value jsontext.Value) []byte {
	switch value.Kind() {
	case jsontext.KindInvalid, jsontext.KindNull:
		return nil
	case jsontext.KindString:
		// What is not Unicode becomes a replacement character.
		text, _ := jsontext.AppendUnquote([]byte{}, value)
		return text
	default:
		return value
	}
}

// WriteOpaque returns the string that a letter was pushed as or, if it came another way, its Kafka entry.
func WriteOpaque(l *letter.Letter) string {
	switch {
	case l.Format == Opaque && l.Envelope != nil:
		return string(l.Envelope)
	case l.Format == Opaque:
		return string(l.Record.Value)
	}
	e := entry{Topic: l.Origin.Topic, Partition: &l.Origin.Partition, Offset: &l.Origin.Offset, Timestamp: quote(l.FailedAt)}
	if utf8.Valid(l.Record.Key) && utf8.Valid(l.Record.Value) {
		e.Key, e.Value = quote(nullable(l.Record.Key)), quote(nullable(l.Record.Value))
	} else {
		e.Key, e.Value, e.Encoding = quote(l.Record.Key), quote(l.Record.Value), "base64"
	}
	return string(quote(e))
}

func nullable(text []byte) *string {
	if text == nil {
		return nil
	}
	return new(string(text))
}

// quote is for values that always have a JSON form.
func quote(value any) jsontext.Value {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) //nolint:errchkjson // See above.
	return bytes.TrimSpace(out.Bytes())
}
