package api

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/redrive/redrive/internal/auth"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/wire"
)

const maxActionBytes = 64 << 10

// Reason says why a letter is changed.
type Reason struct {
	Reason string `json:"reason,omitempty" maxLength:"2000" doc:"Kept in the letter's history."`
}

// Replay says how to replay.
type Replay struct {
	Reason
	To    *Destination `json:"to,omitempty"`
	Force bool         `json:"force,omitempty" doc:"Allows a letter that was already replayed, and a compacted topic."`
	Value *wire.Bytes  `json:"value,omitempty" doc:"Sent this once in place of the letter's own value, which is kept. Null means no change."`
}

// Destination is a topic's name, or an object that names an endpoint too.
type Destination retry.Destination

// Schema implements huma.SchemaProvider.
func (*Destination) Schema(huma.Registry) *huma.Schema {
	name := func() *huma.Schema {
		return &huma.Schema{Type: huma.TypeString, MinLength: new(1), MaxLength: new(255)}
	}
	return &huma.Schema{
		Description: "Where to send it, in place of its origin or route: a topic, or an endpoint from the config and a topic on it.",
		Examples:    []any{"orders"},
		OneOf: []*huma.Schema{name(), {
			Type: huma.TypeObject, MinProperties: new(1), AdditionalProperties: false,
			Properties: map[string]*huma.Schema{"endpoint": name(), "topic": name()},
		}},
	}
}

// UnmarshalJSON implements json.Unmarshaler.
func (d *Destination) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &d.Topic)
	}
	return json.Unmarshal(data, (*retry.Destination)(d))
}

type actionInput[Body any] struct {
	LetterPath
	Body *Body
}

func (in *actionInput[Body]) body() (body Body) {
	if in.Body != nil {
		body = *in.Body
	}
	return body
}

func (r Reason) actor(ctx context.Context) retry.Actor {
	return retry.Actor{By: callerName(ctx), Reason: r.Reason}
}

func actionOperation(verb, summary, description string, errors ...int) huma.Operation {
	return huma.Operation{
		OperationID: verb + "Letter", Method: http.MethodPost, Path: "/v1/letters/{id}/" + verb, Tags: []string{lettersTag},
		Summary: summary, Description: description, MaxBodyBytes: maxActionBytes,
		Errors: append(errors, http.StatusNotFound, http.StatusConflict),
	}
}

func (a *API) addActions() {
	replay := actionOperation("replay", "Replay a letter",
		"Answers once the destination has confirmed it. After a 502 the letter is open, with the error in its history.",
		http.StatusBadGateway)
	replay.MaxBodyBytes = maxPushBytes
	register(a, auth.Operator, replay,
		func(ctx context.Context, in *actionInput[Replay]) (*answer[Letter], error) {
			body := in.body()
			value, err := body.Value.Decode()
			if err != nil {
				return nil, invalid("body.value", err.Error())
			}
			request := retry.Request{Actor: body.actor(ctx), To: (*retry.Destination)(body.To), Force: body.Force, Value: value}
			return answerLetter(a.Retry.ReplayOne(ctx, in.ID, request))
		})

	addMove := func(op huma.Operation, move func(*retry.Handler, context.Context, letter.ID, retry.Actor) (*letter.Letter, error)) {
		register(a, auth.Operator, op, func(ctx context.Context, in *actionInput[Reason]) (*answer[Letter], error) {
			return answerLetter(move(a.Retry, ctx, in.ID, in.body().actor(ctx)))
		})
	}
	addMove(actionOperation("drop", "Drop a letter", "Closes an open letter without sending it. Nothing is deleted."), (*retry.Handler).Drop)
	addMove(actionOperation("restore", "Restore a letter", "Opens a dropped letter."), (*retry.Handler).Restore)
}
