package format

import (
	"bytes"
	"crypto/md5" //nolint:gosec // A name that existing clients compute, not a protection.
	"errors"
	"fmt"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/redrive/redrive/internal/letter"
)

// Reported is the format of a letter that was made from a Report, and the name of the topic that takes them.
const Reported = "create-dead-letter"

// Report is four strings that describe a failure.
type Report struct {
	Service, Topic, Exception string
	Payload                   []byte

	// A wrapped report is the payload of an outer object, beside its meta.
	wrapped bool
	meta    jsontext.Value
}

type reportFields struct {
	Service        jsontext.Value `json:"service"`
	Topic          jsontext.Value `json:"topic"`
	Exception      jsontext.Value `json:"exceptionInfo"`
	ExceptionKebab jsontext.Value `json:"exception-info"`
	Payload        jsontext.Value `json:"payload"`
	Meta           jsontext.Value `json:"meta"`
}

// A stack trace that was cut can end in half a character, and a payload is kept as it was written.
var lenient = jsonv2.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// ReadReport reads a report, bare or wrapped. Its errors name the field, and quote nothing.
func ReadReport(data []byte) (r Report, err error) {
	var f reportFields
	err = jsonv2.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &f, lenient)
	if err == nil && f.Service == nil && f.Topic == nil && f.Payload.Kind() == jsontext.KindBeginObject {
		inner := f.Payload
		r.wrapped, r.meta, f = true, f.Meta, reportFields{}
		err = jsonv2.Unmarshal(inner, &f, lenient)
	}
	if syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err); isSyntax {
		return Report{}, fmt.Errorf("it is not valid JSON: at byte %d", syntax.ByteOffset)
	} else if err != nil {
		return Report{}, errors.New("it is not a JSON object")
	}

	if f.Exception == nil {
		f.Exception = f.ExceptionKebab
	}
	for _, field := range []struct {
		name  string
		value jsontext.Value
		into  *string
	}{{"service", f.Service, &r.Service}, {"topic", f.Topic, &r.Topic}, {"exceptionInfo", f.Exception, &r.Exception}} {
		if field.value.Kind() != jsontext.KindString {
			return Report{}, fmt.Errorf("%s is missing, or is not a string", field.name)
		}
		*field.into = string(textOf(field.value))
	}
	if f.Payload.Kind() == jsontext.KindString && !f.Payload.IsValid() {
		return Report{}, errors.New("payload is not Unicode text")
	}
	if r.Payload = textOf(f.Payload); r.Payload == nil {
		return Report{}, errors.New("payload is missing")
	}
	if max(len(r.Service), len(r.Topic)) > letter.MaxNameLength {
		return Report{}, fmt.Errorf("service and topic may have %d bytes each", letter.MaxNameLength)
	}
	return r, nil
}

// UUID is the version 3 UUID of the four strings, joined with nothing between.
func (r Report) UUID() string {
	sum := md5.Sum(append([]byte(r.Service+r.Topic+r.Exception), r.Payload...)) //nolint:gosec // See the import.
	sum[6], sum[8] = sum[6]&0x0f|0x30, sum[8]&0x3f|0x80
	return uuid.UUID(sum).String()
}

// rewrap puts the value of a letter whose report came wrapped back in its wrapping.
func rewrap(l *letter.Letter, value []byte) []byte {
	if l.Format != Reported {
		return value
	}
	report, err := ReadReport(l.Envelope)
	if err != nil || !report.wrapped {
		return value
	}
	if !jsontext.Value(value).IsValid(lenient) {
		value = quote(string(value))
	}
	if report.meta != nil {
		value = slices.Concat(value, []byte(`,"meta":`), report.meta)
	}
	return slices.Concat([]byte(`{"payload":`), value, []byte("}"))
}
