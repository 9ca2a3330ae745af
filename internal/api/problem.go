package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/redrive/redrive/internal/alert"
	"github.com/redrive/redrive/internal/job"
	"github.com/redrive/redrive/internal/list"
	"github.com/redrive/redrive/internal/recovery"
	"github.com/redrive/redrive/internal/search"
	"github.com/redrive/redrive/internal/transfer"

	"github.com/danielgtaylor/huma/v2"

	"github.com/redrive/redrive/internal/auth"
	"github.com/redrive/redrive/internal/budget"
	"github.com/redrive/redrive/internal/ingest"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/store"
)

var statuses = []struct {
	err    error
	status int
}{
	{store.ErrCorrupt, http.StatusInternalServerError},
	{budget.ErrBusy, http.StatusServiceUnavailable},
	{store.ErrFull, http.StatusServiceUnavailable},
	{store.ErrUnavailable, http.StatusServiceUnavailable},
	{store.ErrUnusable, http.StatusServiceUnavailable},
	{auth.ErrIssuerUnavailable, http.StatusServiceUnavailable},
	{ingest.ErrMalformed, http.StatusBadRequest},
	{letter.ErrNotIntact, http.StatusConflict},
	{auth.ErrUnauthenticated, http.StatusUnauthorized},
	{auth.ErrForbidden, http.StatusForbidden},
	{letter.ErrNotFound, http.StatusNotFound},
	{letter.ErrWrongState, http.StatusConflict},
	{queue.ErrNeedsForce, http.StatusConflict},
	{retry.ErrNotSent, http.StatusBadGateway},
	{queue.ErrForbidden, http.StatusUnprocessableEntity},
	{retry.ErrNoDestination, http.StatusUnprocessableEntity},
	{ingest.ErrKeyReused, http.StatusUnprocessableEntity},
	{store.ErrBadCursor, http.StatusUnprocessableEntity},
	{letter.ErrPurged, http.StatusGone},
	{list.ErrNoGroup, http.StatusNotFound},
	{search.ErrBadExpression, http.StatusUnprocessableEntity},
	{retry.ErrBadRepair, http.StatusUnprocessableEntity},
	{retry.ErrCannotRepair, http.StatusUnprocessableEntity},
	{job.ErrNotFound, http.StatusNotFound},
	{job.ErrWrongState, http.StatusConflict},
	{job.ErrInvalid, http.StatusUnprocessableEntity},
	{job.ErrKeyReused, http.StatusUnprocessableEntity},
	{job.ErrTooMany, http.StatusTooManyRequests},
	{recovery.ErrNoRule, http.StatusNotFound},
	{alert.ErrNotFound, http.StatusNotFound},
	{alert.ErrBadMute, http.StatusUnprocessableEntity},
	{transfer.ErrBadLine, http.StatusUnprocessableEntity},
}

func (a *API) problem(err error) huma.StatusError {
	if known, isProblem := errors.AsType[huma.StatusError](err); isProblem {
		return known
	}
	status := http.StatusInternalServerError
	for _, s := range statuses {
		if errors.Is(err, s.err) {
			status = s.status
			break
		}
	}
	// Why a destination refused is in the letter's history. It may quote the consumer, so it is not logged.
	if status >= http.StatusInternalServerError && status != http.StatusBadGateway && !errors.Is(err, context.Canceled) {
		a.Log.Error("a request failed", "status", status, "error", err)
	}
	return huma.NewError(status, err.Error())
}

func invalid(location, message string) error {
	return huma.Error422UnprocessableEntity(location+": "+message, &huma.ErrorDetail{Location: location, Message: message})
}

// withoutEchoedInput keeps payloads out of errors, which end up in callers' logs.
func withoutEchoedInput(_ huma.Context, _ string, body any) (any, error) {
	const maxDetails = 20
	if problem, isProblem := body.(*huma.ErrorModel); isProblem {
		problem.Errors = problem.Errors[:min(len(problem.Errors), maxDetails)]
		for _, detail := range problem.Errors {
			detail.Value = nil
		}
	}
	return body, nil
}

// unrouted turns the plain text of ServeMux's 404 and 405 into a problem document.
type unrouted struct {
	http.ResponseWriter
}

func (u *unrouted) WriteHeader(status int) {
	u.Header().Set("Content-Type", "application/problem+json")
	u.ResponseWriter.WriteHeader(status)
	_ = json.NewEncoder(u.ResponseWriter).Encode(huma.NewError(status, "no route has this method and path; /docs lists them")) //nolint:errchkjson // The caller has gone.
}

func (*unrouted) Write(text []byte) (int, error) { return len(text), nil }
