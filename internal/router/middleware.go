package router

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"

	"github.com/redrive/redrive/internal/queue"
)

func isPermanent(err error) bool { return errors.Is(err, queue.ErrPermanent) }

// reportFailure logs why a message is nacked, and tells an Inlet's caller. It is quiet when the
// message was called off: whoever did that says why.
func reportFailure(log *slog.Logger, consequence string) message.HandlerMiddleware {
	return func(next message.HandlerFunc) message.HandlerFunc {
		return func(msg *message.Message) ([]*message.Message, error) {
			ctx := msg.Context()
			_, err := next(msg)
			if err == nil {
				return nil, nil
			}
			if cause, isAwaited := ctx.Value(causeKey{}).(*error); isAwaited {
				*cause = err
			}
			if ctx.Err() == nil {
				log.Warn(consequence, "error", err)
			}
			// Watermill nacks for this error without logging it again.
			return nil, context.Canceled
		}
	}
}

// isolate halves a batch that fails permanently, so that only the record at fault meets the poison queue.
func isolate(poisonQueue message.HandlerMiddleware) message.HandlerMiddleware {
	return func(next message.HandlerFunc) message.HandlerFunc {
		alone := poisonQueue(next)
		var handle message.HandlerFunc
		handle = func(msg *message.Message) ([]*message.Message, error) {
			batch := queue.BatchOf(msg)
			if len(batch.Deliveries) == 1 {
				return alone(msg)
			}
			if _, err := next(msg); !isPermanent(err) {
				return nil, err
			}
			for half := range slices.Chunk(batch.Deliveries, (len(batch.Deliveries)+1)/2) {
				if _, err := handle(queue.NewMessage(msg.Context(), queue.Batch{Deliveries: half, Turn: batch.Turn})); err != nil {
					return nil, err
				}
			}
			return nil, nil
		}
		return handle
	}
}

// waitOutOutages retries, with the batch unacknowledged, for as long as it takes.
func waitOutOutages(log *slog.Logger) message.HandlerMiddleware {
	return middleware.Retry{
		MaxRetries:      math.MaxInt32,
		InitialInterval: 25 * time.Millisecond,
		MaxInterval:     2 * time.Second,
		// With ShouldRetry set, Watermill multiplies twice for each wait.
		Multiplier:          math.Sqrt2,
		RandomizationFactor: 0.2,
		ShouldRetry: func(attempt middleware.RetryParams) bool {
			if attempt.RetryNum > 0 && !isPermanent(attempt.Err) {
				log.Error("intake has stopped until the store takes letters again; nothing is lost", "error", attempt.Err)
			}
			return !isPermanent(attempt.Err)
		},
	}.Middleware
}

// recoverer makes a panic a permanent fault. Of its value only the runtime's own words are kept,
// since any others could quote a payload.
func recoverer(log *slog.Logger) message.HandlerMiddleware {
	return func(next message.HandlerFunc) message.HandlerFunc {
		recovering := middleware.Recoverer(next)
		return func(msg *message.Message) ([]*message.Message, error) {
			_, err := recovering(msg)
			recovered, panicked := errors.AsType[middleware.RecoveredPanicError](err)
			if !panicked {
				return nil, err
			}
			cause := fmt.Sprintf("a value of type %T", recovered.V)
			if fault, fromRuntime := recovered.V.(runtime.Error); fromRuntime {
				cause = fault.Error()
			}
			log.Error("a handler panicked; please report this", "panic", cause, "error", recovered.Stacktrace)
			return nil, fmt.Errorf("%w: Redrive panicked with %s", queue.ErrPermanent, cause)
		}
	}
}
