package consumer

import (
	"context"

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

// forHandler makes the copy that one attempt may do with as it likes. Its context carries the
// message's correlation id and trace, so that what the handler sends belongs to them too.
func forHandler(msg *message.Message) *message.Message {
	own := lossless.Plain(msg)
	delete(own.Metadata, ticketHeader)
	ctx := own.Context()
	if id := middleware.MessageCorrelationID(own); id != "" {
		ctx = WithCorrelationID(ctx, id)
	}
	if !trace.SpanContextFromContext(ctx).IsValid() {
		ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier(own.Metadata))
	}
	own.SetContext(ctx)
	return own
}
