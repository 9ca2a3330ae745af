package api

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/redrive/redrive/internal/auth"
	"github.com/redrive/redrive/internal/format"
	"github.com/redrive/redrive/internal/ingest"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/store"
)

var opaqueAPI = olderAPI{
	tag:    "Opaque messages (frmi/dlq)",
	errors: &dialect{"text/plain; charset=utf-8", func(_ int, message string) any { return plainText(message) }},
}

// OpaqueRecord is a letter as /dlq shows it.
type OpaqueRecord struct {
	ID        int64  `json:"id"`
	CreatedAt string `json:"createdAt" doc:"UTC, with no zone."`
	Dequeued  bool   `json:"dequeued"  doc:"It was retried successfully."`
	Message   string `json:"message"   doc:"As it was pushed. For a letter that came another way, its Kafka entry in JSON."`
	Exception string `json:"exception"`
}

// OpaquePush is a message that failed.
type OpaquePush struct {
	_         struct{} `additionalProperties:"true"`
	Message   string   `json:"message"             doc:"Any text. A Kafka entry in JSON gives the letter its origin, key and value."`
	Exception string   `json:"exception,omitempty"`
}

// readOpaquePush takes an exception that was cut in the middle of a character, since the message
// matters more. The message itself must be exact.
func readOpaquePush(body []byte) (message []byte, exception string, err error) {
	var fields struct {
		Message   jsontext.Value `json:"message"`
		Exception string         `json:"exception"`
	}
	if err := decodeJSON(body, &fields, jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, "", huma.Error400BadRequest("the body must be a JSON object with the strings message and exception", err)
	}
	if message, err = jsontext.AppendUnquote([]byte{}, fields.Message); err != nil {
		return nil, "", huma.Error422UnprocessableEntity("message is missing, or is not a string of Unicode text")
	}
	return message, fields.Exception, nil
}

// OpaquePath is the part of a path that names a record.
type OpaquePath struct {
	ID string `path:"id"`
}

func opaqueRecordOf(l *letter.Letter) OpaqueRecord {
	return OpaqueRecord{
		ID: int64(l.ID), CreatedAt: localTime(l.FirstStoredAt().Time()), Dequeued: l.State == letter.Replayed,
		Message: format.WriteOpaque(l), Exception: exceptionOf(l),
	}
}

func (a *API) addOpaqueRoutes() {
	push := opaqueAPI.operation("pushOpaque", "POST /dlq/push", "Push a message")
	push.MaxBodyBytes, push.SkipValidateBody = maxPushBytes, true
	register(a, auth.Producer, push, func(ctx context.Context, in *rawJSON) (*answer[OpaqueRecord], error) {
		message, exception, err := readOpaquePush(in.RawBody)
		if err != nil {
			return nil, err
		}
		l, err := a.Ingest.PushOpaque(ctx, ingest.Pusher{By: callerName(ctx)}, message, exception)
		if err != nil {
			return nil, err
		}
		record := opaqueRecordOf(l)
		// The letter may be an earlier one that this push returned to.
		record.Message = string(message)
		return &answer[OpaqueRecord]{record}, nil
	})
	a.describeBody(push, schemaFor[OpaquePush](a))

	register(a, auth.Viewer, opaqueAPI.operation("findOpaque", "GET /dlq/find/{id}", "Get a record", http.StatusBadRequest, http.StatusNotFound),
		func(ctx context.Context, in *OpaquePath) (*answer[OpaqueRecord], error) {
			return a.withOpaqueRecord(in.ID, func(id letter.ID) (*letter.Letter, error) { return a.List.Letter(ctx, id) })
		})

	register(a, auth.Operator, opaqueAPI.operation("retryOpaque", "GET /dlq/retry/{id}", "Retry a record", http.StatusBadRequest, http.StatusNotFound),
		func(ctx context.Context, in *struct {
			OpaquePath
			Force bool `query:"forceRetry"`
		},
		) (*answer[OpaqueRecord], error) {
			return a.withOpaqueRecord(in.ID, func(id letter.ID) (*letter.Letter, error) {
				return a.Retry.ReplayOne(ctx, id, retry.Request{Actor: retry.Actor{By: callerName(ctx)}, Force: in.Force})
			})
		})

	all := opaqueAPI.operation("listOpaque", "GET /dlq/all", "List the records that wait for a retry, oldest first")
	all.Responses = arrayResponse(schemaFor[OpaqueRecord](a))
	register(a, auth.Viewer, all, a.listOpaque)

	for _, path := range []string{"/dlq/swagger-ui/index.html", "/dlq/swagger-ui/{$}", "/dlq/swagger-ui", "/dlq/swagger-ui.html"} {
		a.mux.Handle("GET "+path, http.RedirectHandler(a.BasePath+docsPath, http.StatusFound))
	}
}

func (a *API) listOpaque(ctx context.Context, in *struct {
	IncludeRetried bool `query:"includeRetried"`
},
) (*huma.StreamResponse, error) {
	query := store.Query{Part: store.Whole}
	if in.IncludeRetried {
		query.Select.State = letter.AnyState
	}
	return a.stream(ctx, query, math.MaxInt, func(l *letter.Letter) any {
		if l.State == letter.Dropped {
			return nil
		}
		return opaqueRecordOf(l)
	})
}

// withOpaqueRecord makes every refusal a 400, and makes every error name the id.
func (a *API) withOpaqueRecord(text string, do func(letter.ID) (*letter.Letter, error)) (*answer[OpaqueRecord], error) {
	id, isNumber := parseID(text)
	if !isNumber {
		return nil, huma.Error400BadRequest(fmt.Sprintf("the id %.100q is not an integer", text))
	}
	l, err := do(id)
	if err == nil {
		return &answer[OpaqueRecord]{opaqueRecordOf(l)}, nil
	}
	status := a.problem(err).GetStatus()
	if slices.Contains([]int{http.StatusConflict, http.StatusUnprocessableEntity, http.StatusBadGateway}, status) {
		status = http.StatusBadRequest
	} else if status == http.StatusGone {
		status = http.StatusNotFound
	}
	return nil, huma.NewError(status, fmt.Sprintf("record %d: %v", id, err))
}
