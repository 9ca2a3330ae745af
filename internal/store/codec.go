package store

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/fxamacker/cbor/v2"
	"github.com/klauspost/compress/s2"

	"github.com/redrive/redrive/internal/letter"
)

// A head is a letter's status in CBOR. A body is its record, as parts, and then the rest of its content in CBOR, compressed.
// Compressed values start with a byte that names the method, so that others can be added.
const methodS2 = 1

var decoder = func() cbor.DecMode {
	// Header names and error messages come from outside, and are kept even when they are not UTF-8.
	mode, err := cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: math.MaxInt32}.DecMode()
	if err != nil {
		panic(err)
	}
	return mode
}()

type body struct {
	Identity letter.Identity `cbor:"1,keyasint"`
	// The record is not in the CBOR. Its bytes are most of a body, and need neither reflection nor a copy.
	record letter.Record

	Failures []bodyFailure   `cbor:"6,keyasint"`
	Format   string          `cbor:"7,keyasint,omitempty"`
	Problem  string          `cbor:"8,keyasint,omitempty"`
	PushedBy string          `cbor:"9,keyasint,omitempty"`
	Envelope []byte          `cbor:"10,keyasint,omitempty"`
	Damaged  bool            `cbor:"11,keyasint,omitempty"`
	Edits    []letter.Record `cbor:"12,keyasint,omitempty"`
	// HeaderTypes has the types of those headers that have one, by position.
	HeaderTypes map[int]string `cbor:"13,keyasint,omitempty"`
}

type bodyFailure struct {
	Type    string `cbor:"1,keyasint,omitempty"`
	Message string `cbor:"2,keyasint,omitempty"`
	// Lines is the stack trace, less the frames when Frames names them.
	Lines  []byte `cbor:"3,keyasint,omitempty"`
	Frames []byte `cbor:"4,keyasint,omitempty"`
	// InHeaders lists the headers that hold this same trace. Their values are left out.
	InHeaders []int `cbor:"5,keyasint,omitempty"`
}

// encoder reuses its buffers, and the frames that it has met, across a batch.
type encoder struct {
	plain      bytes.Buffer
	compressed []byte
	headers    []letter.Header
	traces     traceSplitter
}

func (e *encoder) head(status *letter.Status) ([]byte, error) {
	e.plain.Reset()
	if err := cbor.MarshalToBuffer(status, &e.plain); err != nil {
		return nil, fmt.Errorf("encode a letter's status: %w", err)
	}
	return bytes.Clone(e.plain.Bytes()), nil
}

// body also returns each failure's frames, nil where they are not shared. A purged letter's is empty.
func (e *encoder) body(c *letter.Content) ([]byte, []*sharedFrames, error) {
	if c == nil {
		return []byte{}, nil, nil
	}
	record := c.Record
	record.Headers = append(e.headers[:0], record.Headers...)
	e.headers = record.Headers
	b := body{
		Identity: c.Identity,
		Failures: make([]bodyFailure, len(c.Failures)),
		Format:   c.Format, Problem: c.Problem, PushedBy: c.PushedBy, Envelope: c.Envelope, Damaged: c.Damaged, Edits: c.Edits,
	}
	for i, h := range record.Headers {
		if h.Type != "" {
			if b.HeaderTypes == nil {
				b.HeaderTypes = map[int]string{}
			}
			b.HeaderTypes[i] = h.Type
		}
	}
	shared := make([]*sharedFrames, len(c.Failures))
	for i, failure := range c.Failures {
		stored := &b.Failures[i]
		stored.Type, stored.Message = failure.Type, failure.Message
		if stored.Lines, shared[i] = e.traces.split(failure.Stack); shared[i] != nil {
			stored.Frames = []byte(shared[i].digest)
		}
		for j, h := range record.Headers {
			if len(h.Value) > 0 && string(h.Value) == failure.Stack {
				stored.InHeaders, record.Headers[j].Value = append(stored.InHeaders, j), nil
			}
		}
	}
	e.plain.Reset()
	e.plain.Write(appendRecord(e.plain.AvailableBuffer(), record))
	if err := cbor.MarshalToBuffer(&b, &e.plain); err != nil {
		return nil, nil, fmt.Errorf("encode a letter's content: %w", err)
	}
	return compress(e.plain.Bytes(), &e.compressed), shared, nil
}

func compress(plain []byte, scratch *[]byte) []byte {
	*scratch = s2.Encode((*scratch)[:cap(*scratch)], plain)
	return append(append(make([]byte, 0, 1+len(*scratch)), methodS2), *scratch...)
}

func decompress(stored []byte) ([]byte, error) {
	if len(stored) == 0 || stored[0] != methodS2 {
		return nil, errors.New("missing, or compressed in an unknown way")
	}
	return s2.Decode(nil, stored[1:])
}

func decodeBody(stored []byte) (*body, error) {
	plain, err := decompress(stored)
	if err != nil {
		return nil, err
	}
	var b body
	if b.record, plain, err = cutRecord(plain); err != nil {
		return nil, err
	}
	if err := decoder.Unmarshal(plain, &b); err != nil {
		return nil, err
	}
	if len(b.Failures) == 0 {
		return nil, errPartsMissing
	}
	return &b, nil
}

// content puts a body together again with its frames, which are looked up by digest.
func (b *body) content(frames map[string][]byte) *letter.Content {
	c := &letter.Content{
		Identity: b.Identity, Record: b.record,
		Format: b.Format, Problem: b.Problem, PushedBy: b.PushedBy, Envelope: b.Envelope, Damaged: b.Damaged, Edits: b.Edits,
	}
	for i := range c.Record.Headers {
		c.Record.Headers[i].Type = b.HeaderTypes[i]
	}
	for _, stored := range b.Failures {
		stack := stored.Lines
		if stored.Frames != nil {
			if frames[string(stored.Frames)] == nil {
				return damaged(errors.New("its stack trace is missing"))
			}
			stack = joinTrace(stored.Lines, frames[string(stored.Frames)])
		}
		for _, i := range stored.InHeaders {
			if i < 0 || i >= len(c.Record.Headers) {
				return damaged(errors.New("a trace belongs to a header that is not there"))
			}
			c.Record.Headers[i].Value = stack
		}
		c.Failures = append(c.Failures, letter.Failure{Type: stored.Type, Message: stored.Message, Stack: asText(stack)})
	}
	return c
}
