package api

import (
	"context"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/redrive/redrive/internal/auth"
	"github.com/redrive/redrive/internal/ingest"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/wire"
)

// This takes a 16 MiB value in base64, with room to spare.
const maxPushBytes = 32 << 20

type pushInput struct {
	IdempotencyKey string `header:"Idempotency-Key" maxLength:"1024" doc:"A push that repeats a key returns the letter that the first one made."`
	Body           wire.NewLetter
}

type pushOutput struct {
	Location string `header:"Location"`
	Body     Letter
}

func (a *API) addPush() {
	register(a, auth.Producer, huma.Operation{
		OperationID: "pushLetter", Method: http.MethodPost, Path: "/v1/letters", Tags: []string{lettersTag},
		Summary: "Push a dead letter", Description: "Answers once the letter is on disk.",
		DefaultStatus: http.StatusCreated, MaxBodyBytes: maxPushBytes, Errors: []int{http.StatusGone},
	}, func(ctx context.Context, in *pushInput) (*pushOutput, error) {
		record, err := recordOf(&in.Body)
		if err != nil {
			return nil, err
		}
		var origin *letter.Origin
		if in.Body.Origin != nil {
			origin = new(in.Body.Origin.Decode())
		}
		var failure *letter.Failure
		if f := in.Body.Failure; f != nil {
			failure = &letter.Failure{Type: f.Type, Message: f.Message, Stack: f.Stack}
		}
		l, err := a.Ingest.Push(ctx, ingest.Pusher{By: callerName(ctx), IdempotencyKey: in.IdempotencyKey}, record, origin, failure)
		if err != nil {
			return nil, err
		}
		return &pushOutput{Location: fmt.Sprintf("%s/v1/letters/%d", a.BasePath, l.ID), Body: letterOf(l)}, nil
	})
}

func recordOf(n *wire.NewLetter) (record letter.Record, err error) {
	if record.Key, err = n.Key.Decode(); err != nil {
		return record, invalid("body.key", err.Error())
	}
	if record.Value, err = n.Value.Decode(); err != nil {
		return record, invalid("body.value", err.Error())
	}
	record.Headers = make([]letter.Header, len(n.Headers))
	for i, h := range n.Headers {
		if record.Headers[i], err = h.Decode(); err != nil {
			return record, invalid(fmt.Sprintf("body.headers[%d]", i), err.Error())
		}
	}
	return record, nil
}
