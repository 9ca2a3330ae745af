package wire

import (
	"encoding/base64"
	"unicode/utf8"

	"github.com/redrive/redrive/internal/letter"
)

// NewLetter is a dead letter that a consumer reports itself.
type NewLetter struct {
	Origin  *Origin  `json:"origin,omitempty"  doc:"Where it failed, and so where a replay goes. Without it, the headers are read."`
	Failure *Failure `json:"failure,omitempty" doc:"Without it, the headers are read."`
	Key     *Bytes   `json:"key,omitempty"`
	Value   *Bytes   `json:"value"             doc:"Null is a tombstone."`
	Headers []Header `json:"headers,omitempty" maxItems:"10000"`
}

// Place is a position in a topic. What is not known is left out.
type Place struct {
	Endpoint  string `json:"endpoint,omitempty"  maxLength:"255"`
	Topic     string `json:"topic,omitempty"     maxLength:"255"`
	Partition *int32 `json:"partition,omitempty" minimum:"-1"    nullable:"false"`
	Offset    *int64 `json:"offset,omitempty"    minimum:"-1"    nullable:"false"`
}

// Origin is where a message failed.
type Origin struct {
	Place
	Service  string `json:"service,omitempty"  maxLength:"255" doc:"The consumer group, where it is known."`
	Inferred bool   `json:"inferred,omitempty" doc:"The topic was taken from the name of the dead-letter topic."`
}

// Failure is what the consumer reported.
type Failure struct {
	Type     string `json:"type,omitempty"`
	Message  string `json:"message,omitempty"`
	Cause    string `json:"cause,omitempty"   readOnly:"true" doc:"The innermost error."`
	Stack    string `json:"stack,omitempty"   doc:"Left out of lists."`
	OwnLines []int  `json:"ownLines,omitempty" readOnly:"true" doc:"The lines of the stack, counted from 0, that are frames of the application and not of a library. Only a GET of the letter has them."`
}

// Header is one header. Names may repeat.
type Header struct {
	Name       string `json:"name"`
	NameBase64 string `json:"nameBase64,omitempty" doc:"The exact name, when it is not valid UTF-8."`
	Value      *Bytes `json:"value"`
	Type       string `json:"type,omitempty" maxLength:"256" doc:"The broker's own name for the value's type, where that is not plain text."`
	Number     string `json:"number,omitempty" readOnly:"true" doc:"The value as a big-endian integer, where it seems to be one. It is text here, so that no parser rounds it."`
}

// PlaceOf encodes a place.
func PlaceOf(p letter.Place) Place {
	place := Place{Endpoint: p.Endpoint, Topic: p.Topic}
	if p.Partition >= 0 {
		place.Partition = &p.Partition
	}
	if p.Offset >= 0 {
		place.Offset = &p.Offset
	}
	return place
}

// OriginOf encodes an origin.
func OriginOf(o letter.Origin) *Origin {
	return &Origin{Place: PlaceOf(o.Place), Service: o.Service, Inferred: o.Inferred}
}

// Decode returns the origin.
func (o *Origin) Decode() letter.Origin {
	origin := letter.Origin{Place: letter.InTopic(o.Endpoint, o.Topic), Service: o.Service, Inferred: o.Inferred}
	if o.Partition != nil {
		origin.Partition = *o.Partition
	}
	if o.Offset != nil {
		origin.Offset = *o.Offset
	}
	return origin
}

// HeadersOf encodes headers. The result is never nil.
func HeadersOf(headers []letter.Header) []Header {
	encoded := make([]Header, len(headers))
	for i, h := range headers {
		encoded[i] = Header{Name: h.Name, Value: BytesOf(h.Value), Type: h.Type}
		if !utf8.ValidString(h.Name) {
			encoded[i].NameBase64 = base64.StdEncoding.EncodeToString([]byte(h.Name))
		}
	}
	return encoded
}

// Decode returns the header.
func (h Header) Decode() (letter.Header, error) {
	if h.NameBase64 != "" {
		name, err := (&Bytes{Base64: &h.NameBase64}).Decode()
		if err != nil {
			return letter.Header{}, err
		}
		h.Name = string(name)
	}
	value, err := h.Value.Decode()
	return letter.Header{Name: h.Name, Value: value, Type: h.Type}, err
}
