package api

import (
	"context"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/redrive/redrive/internal/auth"
	"github.com/redrive/redrive/internal/ingest"
	"github.com/redrive/redrive/internal/letter"
)

// This takes a 16 MiB value in base64, with room to spare.
const maxPushBytes = 32 << 20

// NewLetter is a dead letter that a consumer reports itself.
type NewLetter struct {
	Origin  *Origin  `json:"origin,omitempty"  doc:"Where it failed, and so where a replay goes. Without it, the headers are read."`
	Failure *Failure `json:"failure,omitempty" doc:"Without it, the headers are read."`
	Key     *Bytes   `json:"key,omitempty"`
	Value   *Bytes   `json:"value"             doc:"Null is a tombstone."`
	Headers []Header `json:"headers,omitempty" maxItems:"10000"`
}

type pushInput struct {
	IdempotencyKey string `header:"Idempotency-Key" maxLength:"1024" doc:"A push that repeats a key returns the letter that the first one made."`
	Body           NewLetter
}

type pushOutput struct {
	Location string `header:"Location"`
	Body     Letter
}

func (a *API) addPush() {
	register(a, auth.Producer, huma.Operation{
		OperationID: "pushLetter", Method: http.MethodPost, Path: "/v1/letters", Tags: []string{lettersTag},
		Summary: "Push a dead letter", Description: "Answers once the letter is on disk.",
		DefaultStatus: http.StatusCreated, MaxBodyBytes: maxPushBytes,
	}, func(ctx context.Context, in *pushInput) (*pushOutput, error) {
		push, err := in.Body.push()
		if err != nil {
			return nil, err
		}
		push.IdempotencyKey, push.By = in.IdempotencyKey, callerOf(ctx).Name
		l, err := a.Ingest.Push(ctx, push)
		if err != nil {
			return nil, err
		}
		return &pushOutput{Location: fmt.Sprintf("/v1/letters/%d", l.ID), Body: letterOf(l)}, nil
	})
}

func (n *NewLetter) push() (push ingest.Push, err error) {
	record := &push.Record
	if record.Key, err = n.Key.decode("body.key"); err != nil {
		return push, err
	}
	if record.Value, err = n.Value.decode("body.value"); err != nil {
		return push, err
	}
	record.Headers = make([]letter.Header, len(n.Headers))
	for i, h := range n.Headers {
		if record.Headers[i], err = h.decode(fmt.Sprintf("body.headers[%d]", i)); err != nil {
			return push, err
		}
	}
	if o := n.Origin; o != nil {
		push.Origin = &letter.Origin{Place: letter.InTopic(o.Endpoint, o.Topic), Service: o.Service, Inferred: o.Inferred}
		if o.Partition != nil {
			push.Origin.Partition = *o.Partition
		}
		if o.Offset != nil {
			push.Origin.Offset = *o.Offset
		}
	}
	if f := n.Failure; f != nil {
		push.Failure = &letter.Failure{Type: f.Type, Message: f.Message, Stack: f.Stack}
	}
	return push, nil
}

func (h Header) decode(location string) (letter.Header, error) {
	if h.NameBase64 != "" {
		name, err := (&Bytes{Base64: &h.NameBase64}).decode(location + ".nameBase64")
		if err != nil {
			return letter.Header{}, err
		}
		h.Name = string(name)
	}
	value, err := h.Value.decode(location + ".value")
	return letter.Header{Name: h.Name, Value: value}, err
}
