package store

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fxamacker/cbor/v2"
	"github.com/klauspost/compress/s2"

	"github.com/redrive/redrive/internal/letter"
)

// A head is a letter's status in CBOR. A body is its identity, then its record, format and failures as parts, then any extras in CBOR, all compressed.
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

// body is most of what is stored, so its usual parts need neither reflection nor a copy.
type body struct {
	identity letter.Identity
	record   letter.Record
	format   string
	failures []bodyFailure
	extras
	// words has a bit for each that a stored body uses.
	words uint64
}

type extras struct {
	Problem  string          `cbor:"8,keyasint,omitempty"`
	PushedBy string          `cbor:"9,keyasint,omitempty"`
	Envelope []byte          `cbor:"10,keyasint,omitempty"`
	Damaged  bool            `cbor:"11,keyasint,omitempty"`
	Edits    []letter.Record `cbor:"12,keyasint,omitempty"`
	// HeaderTypes has the types of those headers that have one, by position.
	HeaderTypes map[int]string `cbor:"13,keyasint,omitempty"`
}

func (e *extras) isEmpty() bool {
	return len(e.Problem)+len(e.PushedBy)+len(e.Envelope)+len(e.Edits)+len(e.HeaderTypes) == 0 && !e.Damaged
}

type bodyFailure struct {
	kind, message string
	// lines is the stack trace, less the frames when those are named by a digest.
	lines, frames []byte
	framesLength  int
	// inHeaders lists the headers that hold this same trace. Their values are left out.
	inHeaders []int
}

// encoder reuses its buffers, and the frames that it has met, across a batch.
type encoder struct {
	plain      bytes.Buffer
	compressed []byte
	failures   []byte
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
	more := extras{Problem: c.Problem, PushedBy: c.PushedBy, Envelope: c.Envelope, Damaged: c.Damaged, Edits: c.Edits}
	for i, h := range record.Headers {
		if h.Type != "" {
			if more.HeaderTypes == nil {
				more.HeaderTypes = map[int]string{}
			}
			more.HeaderTypes[i] = h.Type
		}
	}
	shared := make([]*sharedFrames, len(c.Failures))
	e.failures = appendNumber(appendText(e.failures[:0], c.Format), len(c.Failures))
	for i, failure := range c.Failures {
		shared[i] = e.addFailure(failure, record.Headers)
	}
	e.plain.Reset()
	e.plain.Write(append(appendRecord(append(e.plain.AvailableBuffer(), c.Identity[:]...), record), e.failures...))
	if !more.isEmpty() {
		if err := cbor.MarshalToBuffer(more, &e.plain); err != nil {
			return nil, nil, fmt.Errorf("encode a letter's content: %w", err)
		}
	}
	return compress(e.plain.Bytes(), &e.compressed), shared, nil
}

// addFailure takes the trace out of the headers that hold it.
func (e *encoder) addFailure(failure letter.Failure, headers []letter.Header) *sharedFrames {
	lines, shared := e.traces.split(failure.Stack)
	if e.failures = appendPart(appendText(appendText(e.failures, failure.Type), failure.Message), lines); shared == nil {
		e.failures = appendPart(e.failures, nil)
	} else {
		e.failures = appendNumber(appendText(e.failures, shared.digest), len(shared.plain))
	}
	for i, h := range headers {
		if len(h.Value) > 0 && string(h.Value) == failure.Stack {
			e.failures, headers[i].Value = appendNumber(e.failures, i+1), nil
		}
	}
	e.failures = appendNumber(e.failures, 0)
	return shared
}

func compress(plain []byte, scratch *[]byte) []byte {
	*scratch = s2.Encode((*scratch)[:cap(*scratch)], plain)
	return append(append(make([]byte, 0, 1+len(*scratch)), methodS2), *scratch...)
}

// decompress uses the scratch if that is large enough.
func decompress(scratch, stored []byte) ([]byte, error) {
	if len(stored) == 0 || stored[0] != methodS2 {
		return nil, errors.New("missing, or compressed in an unknown way")
	}
	return s2.Decode(scratch[:cap(scratch)], stored[1:])
}

func decodeBody(stored []byte) (*body, error) {
	var b body
	plain, err := decompress(nil, stored)
	if err == nil {
		err = b.read(plain)
	}
	if err != nil {
		return nil, err
	}
	return &b, nil
}

// read reuses the memory of what it read before.
func (b *body) read(plain []byte) error {
	parts := partReader{rest: plain}
	copy(b.identity[:], parts.take(len(b.identity)))
	b.record, b.format, b.extras = parts.record(b.record.Headers), parts.text(), extras{}
	count := parts.count()
	b.failures = slices.Grow(b.failures[:0], count)[:count]
	for i := range b.failures {
		f := &b.failures[i]
		f.kind, f.message, f.lines, f.frames, f.inHeaders = parts.text(), parts.text(), parts.part(), parts.part(), f.inHeaders[:0]
		if f.frames != nil {
			f.framesLength = parts.number()
		}
		for number := parts.number(); number != 0; number = parts.number() {
			f.inHeaders = append(f.inHeaders, number-1)
		}
	}
	if b.words = parts.words; parts.err != nil || count == 0 {
		return errPartsMissing
	}
	if len(parts.rest) == 0 {
		return nil
	}
	return decoder.Unmarshal(parts.rest, &b.extras)
}

// content puts a body together again with its frames, which are looked up by digest.
func (b *body) content(frames map[string][]byte) *letter.Content {
	c := &letter.Content{
		Identity: b.identity, Record: b.record,
		Format: b.format, Problem: b.Problem, PushedBy: b.PushedBy, Envelope: b.Envelope, Damaged: b.Damaged, Edits: b.Edits,
	}
	for i := range c.Record.Headers {
		c.Record.Headers[i].Type = b.HeaderTypes[i]
	}
	for _, stored := range b.failures {
		stack := stored.lines
		if stored.frames != nil {
			if frames[string(stored.frames)] == nil {
				return damaged(errors.New("its stack trace is missing"))
			}
			stack = joinTrace(stored.lines, frames[string(stored.frames)])
		}
		for _, i := range stored.inHeaders {
			if i >= len(c.Record.Headers) {
				return damaged(errors.New("a trace belongs to a header that is not there"))
			}
			c.Record.Headers[i].Value = stack
		}
		c.Failures = append(c.Failures, letter.Failure{Type: stored.kind, Message: stored.message, Stack: letter.AsText(stack)})
	}
	return c
}
