package relay

import (
	"context"
	"errors"
	"time"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/pacing"
	"github.com/redrive/redrive/internal/queue"
)

const (
	attempts                 = 6
	firstPause, longestPause = 500 * time.Millisecond, 3 * time.Second
	// A callback that asks for a longer pause gets this one.
	longestRetryAfter = 5 * time.Minute
)

// Callback is a service's URL.
type Callback interface {
	// Post makes one attempt, and returns nil for a 2xx. Any other answer is a *CallbackError.
	Post(ctx context.Context, from letter.Place, record letter.Record) error
}

// CallbackError is an answer that does not acknowledge a record.
type CallbackError struct {
	// Status is as in "500 Internal Server Error".
	Status string
	// Start is the start of the body, on one line. It may quote the record, so it is never logged.
	Start string
	// IsPassing means that trying again soon may help, and RetryAfter is how soon, if it said.
	IsPassing  bool
	RetryAfter time.Duration
}

func (e *CallbackError) Error() string {
	text := "the callback answered HTTP " + e.Status
	if e.Start != "" {
		text += ": " + e.Start
	}
	return text
}

func loggable(err error) string {
	if answer, answered := errors.AsType[*CallbackError](err); answered {
		return (&CallbackError{Status: answer.Status}).Error()
	}
	return err.Error()
}

// postWithRetries lets an attempt that has begun go on for as long as finishing does.
func postWithRetries(ctx, finishing context.Context, callback Callback, from letter.Place, record letter.Record) error {
	for attempt := 1; ; attempt++ {
		err := callback.Post(finishing, from, record)
		answer, answered := errors.AsType[*CallbackError](err)
		if err == nil || answered && !answer.IsPassing || attempt == attempts {
			return err
		}
		pause := min(firstPause<<(attempt-1), longestPause)
		if answered && answer.RetryAfter > 0 {
			pause = min(answer.RetryAfter, longestRetryAfter)
		}
		if !pacing.Sleep(ctx, pause) {
			return err
		}
	}
}

// Replays returns a target that sends letters straight to a callback, once each, as from where they failed.
func Replays(callback Callback, timeout time.Duration) queue.Target {
	return queue.OneByOne{Timeout: timeout, Deliver: func(ctx context.Context, out queue.Outgoing) error {
		return callback.Post(ctx, out.Letter.Origin.Place, out.Record)
	}}
}
