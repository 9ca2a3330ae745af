package api

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/redrive/redrive/internal/auth"
	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/wire"
)

const maxActionBytes = 64 << 10

// Reason says why a letter is changed.
type Reason struct {
	Reason string `json:"reason,omitempty" maxLength:"2000" doc:"Kept in the history and the audit log."`
}

// Replay says how to replay.
type Replay struct {
	Reason
	Sending
	Value *wire.Bytes `json:"value,omitempty" doc:"Sent this once in place of the letter's own value, which is kept. Null means no change."`
}

func (r *Replay) request(ctx context.Context) (request retry.Request, err error) {
	repair, err := r.repair()
	if err != nil {
		return request, err
	}
	if repair.Value, err = r.Value.Decode(); err != nil {
		return request, invalid("body.value", err.Error())
	}
	request = retry.Request{Actor: r.actor(ctx), To: (*retry.Destination)(r.To), Force: r.Force}
	request.Repair, err = repair.Check()
	return request, err
}

// ReplayPreview is what a replay would do.
type ReplayPreview struct {
	Destination *Prospect `json:"destination,omitempty"`
	CannotGo    string    `json:"cannotGo,omitempty" doc:"Why it would not be sent."`
	Diff        Diff      `json:"diff"`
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

func (r Reason) actor(ctx context.Context) retry.Actor {
	return retry.Actor{By: callerName(ctx), Reason: r.Reason}
}

func actionOperation(verb, summary, description string, errors ...int) huma.Operation {
	return huma.Operation{
		OperationID: verb + "Letter", Method: http.MethodPost, Path: "/v1/letters/{id}/" + verb, Tags: []string{lettersTag},
		Summary: summary, Description: description, MaxBodyBytes: maxActionBytes,
		Errors: append(errors, http.StatusNotFound, http.StatusConflict, http.StatusGone),
	}
}

func (a *API) addActions() {
	replay := actionOperation("replay", "Replay a letter",
		"Answers once the destination has confirmed it. After a 502 the letter is open, with the error in its history.",
		http.StatusBadGateway)
	replay.MaxBodyBytes = maxPushBytes
	register(a, auth.Operator, replay,
		func(ctx context.Context, in *actionInput[Replay]) (*answer[Letter], error) {
			request, err := new(orZero(in.Body)).request(ctx)
			if err != nil {
				return nil, err
			}
			return answerLetter(a.Retry.ReplayOne(ctx, in.ID, request))
		})

	preview := actionOperation("preview", "Preview a replay", "Takes what a replay does, and changes nothing.")
	preview.MaxBodyBytes = maxPushBytes
	register(a, auth.Operator, preview, a.previewReplay)

	addMove := func(move retry.Move, summary, description string) {
		register(a, auth.Operator, actionOperation(move.Name, summary, description), func(ctx context.Context, in *actionInput[Reason]) (*answer[Letter], error) {
			return answerLetter(a.Retry.MoveOne(ctx, move, in.ID, orZero(in.Body).actor(ctx)))
		})
	}
	addMove(retry.Drop, "Drop a letter", "Closes an open letter without sending it. Nothing is deleted.")
	addMove(retry.Restore, "Restore a letter", "Opens a dropped letter.")
}

func (a *API) previewReplay(ctx context.Context, in *actionInput[Replay]) (*answer[ReplayPreview], error) {
	request, err := new(orZero(in.Body)).request(ctx)
	if err != nil {
		return nil, err
	}
	preview, err := a.Retry.PreviewOne(ctx, in.ID, request)
	out := ReplayPreview{Diff: diffOf(preview.Diff)}
	if preview.To != nil {
		out.Destination, out.CannotGo = new(prospectOf(preview.To)), preview.To.Problem
	} else if preview.Refusal != nil {
		out.CannotGo = preview.Refusal.Error()
	}
	return &answer[ReplayPreview]{out}, err
}
