package api

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/google/uuid"

	"github.com/redrive/redrive/internal/auth"
	"github.com/redrive/redrive/internal/ingest"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/store"
)

var reportsAPI = olderAPI{
	tag: "Reported dead letters (wraith-king)",
	errors: &dialect{"application/json", func(status int, message string) any {
		code := strings.ToLower(strings.ReplaceAll(http.StatusText(status), " ", "-"))
		if status == http.StatusNotFound {
			code = "resource-not-found"
		}
		return ReportError{Error: code, Message: message, Detail: http.StatusText(status)}
	}},
}

// ReportError is an error of /api/dead-letters.
type ReportError struct {
	Error   string `json:"error"   example:"resource-not-found"`
	Message string `json:"message"`
	Detail  string `json:"detail"`
}

// Report is four strings that describe a failure. It may also come as {"payload": <report>, "meta": {...}}.
type Report struct {
	_         struct{} `additionalProperties:"true"`
	Service   string   `json:"service"`
	Topic     string   `json:"topic"`
	Exception string   `json:"exceptionInfo" doc:"Also spelled exception-info."`
	Payload   any      `json:"payload"       doc:"A string, or JSON that is kept as its exact text."`
}

// ReportRecord is a letter as /api/dead-letters shows it.
type ReportRecord struct {
	DeadLetter ReportedLetter `json:"dead-letter"`
}

// ReportedLetter is the inside of a ReportRecord.
type ReportedLetter struct {
	ID          string `json:"id"             doc:"The letter's UUID if it has one, and otherwise its number."`
	Service     string `json:"service"`
	Topic       string `json:"topic"`
	Payload     string `json:"payload"`
	Exception   string `json:"exception-info"`
	ReplayCount int    `json:"replay-count"`
	Status      string `json:"status"         enum:"UNPROCESSED,PROCESSED,DROPPED"`
	CreatedAt   string `json:"created-at"     doc:"UTC, with no zone."`
	UpdatedAt   string `json:"updated-at"`
}

type reportPath struct {
	ID string `path:"id" doc:"A UUID or a number."`
}

var reportStatuses = map[letter.State]string{
	letter.Open: "UNPROCESSED", letter.Replaying: "UNPROCESSED", letter.Replayed: "PROCESSED", letter.Dropped: "DROPPED",
}

func reportID(l *letter.Letter) string { return cmp.Or(l.UUID, strconv.FormatInt(int64(l.ID), 10)) }

func reportRecordOf(l *letter.Letter) ReportRecord {
	return ReportRecord{ReportedLetter{
		ID: reportID(l), Service: l.Origin.Service, Topic: l.Origin.Topic, Payload: string(l.Record.Value), Exception: exceptionOf(l),
		ReplayCount: l.Replays, Status: reportStatuses[l.State],
		CreatedAt: localTime(l.FirstStoredAt().Time()), UpdatedAt: localTime(l.UpdatedAt().Time()),
	}}
}

func answerReport(l *letter.Letter, err error) (*answer[ReportRecord], error) {
	if err != nil {
		return nil, err
	}
	return &answer[ReportRecord]{reportRecordOf(l)}, nil
}

func (a *API) addReportRoutes() {
	create := reportsAPI.operation("createReport", "POST /api/dead-letters", "Report a dead letter")
	create.DefaultStatus, create.MaxBodyBytes, create.SkipValidateBody = http.StatusCreated, maxPushBytes, true
	// The body goes whole to the parser that reads the topic.
	register(a, auth.Producer, create, func(ctx context.Context, in *rawJSON) (*answer[ReportRecord], error) {
		return answerReport(a.Ingest.PushReport(ctx, ingest.Pusher{By: callerName(ctx)}, bytes.Clone(in.RawBody)))
	})
	a.describeBody(create, schemaFor[Report](a))

	list := reportsAPI.operation("listReports", "GET /api/dead-letters", "List the unprocessed records, oldest first")
	list.Responses = arrayResponse(&huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeString}, schemaFor[ReportRecord](a)}})
	register(a, auth.Viewer, list, a.listReports)

	one := func(id, method, summary string, errors ...int) huma.Operation {
		return reportsAPI.operation(id, method+" /api/dead-letters/{id}", summary, append(errors, http.StatusBadRequest, http.StatusNotFound)...)
	}
	register(a, auth.Viewer, one("getReport", http.MethodGet, "Get a record"),
		func(ctx context.Context, in *reportPath) (*answer[ReportRecord], error) {
			id, err := a.reportedID(ctx, in.ID)
			if err != nil {
				return nil, err
			}
			return answerReport(a.List.Letter(ctx, id))
		})

	replay := one("replayReport", http.MethodPost, "Replay a record", http.StatusConflict, http.StatusBadGateway)
	replay.DefaultStatus = http.StatusAccepted
	register(a, auth.Operator, replay, func(ctx context.Context, in *reportPath) (*struct{}, error) {
		id, err := a.reportedID(ctx, in.ID)
		if err == nil {
			_, err = a.Retry.ReplayOne(ctx, id, retry.Request{Actor: retry.Actor{By: callerName(ctx)}})
		}
		return nil, err
	})

	register(a, auth.Operator, one("dropReport", http.MethodDelete, "Drop a record", http.StatusConflict),
		func(ctx context.Context, in *reportPath) (*answer[ReportRecord], error) {
			id, err := a.reportedID(ctx, in.ID)
			if err != nil {
				return nil, err
			}
			return answerReport(a.Retry.MoveOne(ctx, retry.Drop, id, retry.Actor{By: callerName(ctx)}))
		})
}

func (a *API) listReports(ctx context.Context, in *struct {
	Expand bool `query:"expand" doc:"Records in place of their ids."`
},
) (*huma.StreamResponse, error) {
	if in.Expand {
		return a.stream(ctx, store.Query{Part: store.Whole}, math.MaxInt, func(l *letter.Letter) any { return reportRecordOf(l) })
	}
	return a.stream(ctx, store.Query{}, math.MaxInt, func(l *letter.Letter) any { return reportID(l) })
}

func (a *API) reportedID(ctx context.Context, text string) (letter.ID, error) {
	if id, isNumber := parseID(text); isNumber {
		return id, nil
	}
	parsed, err := uuid.Parse(text)
	if err != nil {
		return 0, huma.Error400BadRequest(fmt.Sprintf("the id %.100q is neither a UUID nor a number", text))
	}
	return a.List.IDOfUUID(ctx, parsed.String())
}
