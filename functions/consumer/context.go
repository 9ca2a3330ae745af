package consumer

import (
	"context"
	"errors"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/redrive/redrive/internal/queue/lossless"
)

type correlationKey struct{}

// WithCorrelationID returns a context from which a Sender takes the id. A handler's context already
// has that of its message.
func WithCorrelationID(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, correlationKey{}, id)
}

// CorrelationID returns the context's id, or "".
func CorrelationID(ctx context.Context) string {
	id, _ := ctx.Value(correlationKey{}).(string)
	return id
}

// splitDeadline takes the deadline off a message's context, where Watermill's Timeout middleware puts
// one. It is meant for the handler, so it bounds each attempt, and not the waits between them.
func splitDeadline(ctx context.Context) (waiting context.Context, timeout time.Duration, release func() bool) {
	deadline, hasDeadline := ctx.Deadline()
	if !hasDeadline {
		return ctx, 0, func() bool { return false }
	}
	waiting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	return waiting, max(time.Until(deadline), time.Nanosecond), context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.Canceled) {
			cancel()
		}
	})
}

// within gives work a timeout, unless that is zero.
func within[T any](ctx context.Context, timeout time.Duration, work func(context.Context) (T, error)) (T, error) {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	return work(ctx)
}

// forHandler makes the copy that one attempt may do with as it likes. Its context carries the
// message's correlation id and trace, so that what the handler sends belongs to them too.
func forHandler(ctx context.Context, msg *message.Message) *message.Message {
	own := lossless.Plain(msg)
	delete(own.Metadata, lossless.TicketHeader)
	if id := middleware.MessageCorrelationID(own); id != "" {
		ctx = WithCorrelationID(ctx, id)
	}
	if !trace.SpanContextFromContext(ctx).IsValid() {
		ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier(own.Metadata))
	}
	own.SetContext(ctx)
	return own
}
