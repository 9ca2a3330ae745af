// Package router is the Watermill router that the functions share. Queue records and ticks enter through it.
package router

import (
	"context"
	"log/slog"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"

	"github.com/redrive/redrive/internal/queue"
)

const closeTimeout = 20 * time.Second

// Router runs handlers until its context ends.
type Router struct {
	router *message.Router
	log    *slog.Logger
}

// New returns a router with no handlers.
func New(log *slog.Logger) (*Router, error) {
	// What Watermill calls information is of no use to an operator.
	quiet := watermill.NewSlogLoggerWithLevelMapping(log, map[slog.Level]slog.Level{slog.LevelInfo: slog.LevelDebug})
	router, err := message.NewRouter(message.RouterConfig{CloseTimeout: closeTimeout}, quiet)
	return &Router{router, log}, err
}

// Run returns once ctx has ended and the messages in flight are done, or have had their time.
func (r *Router) Run(ctx context.Context) error {
	// Left to itself, Watermill waits without limit for a subscriber whose broker hangs.
	defer context.AfterFunc(ctx, func() {
		<-r.router.Running()
		if r.router.Close() != nil {
			r.log.Warn("stopped without waiting longer for a broker or the store; nothing is lost")
		}
	})()
	return r.router.Run(ctx)
}

// Receiver handles queue records.
type Receiver interface {
	// Receive returns nil once the batch is durable. An error is taken for an outage, and waited
	// out, unless it wraps queue.ErrPermanent.
	Receive(ctx context.Context, batch queue.Batch) error
	// Poisoned is told of each record that failed permanently.
	Poisoned(ctx context.Context, delivery queue.Delivery) error
	// StoreRaw keeps a record that the poison queue could not take.
	StoreRaw(ctx context.Context, delivery queue.Delivery, reason string) error
}

// AddQueue feeds a subscriber's batches to a receiver. Poison may be nil.
func (r *Router) AddQueue(name string, source message.Subscriber, receiver Receiver, poison message.Publisher) error {
	log := r.log.With("handler", name)
	poisonQueue, err := middleware.PoisonQueueWithFilter(&poisonSink{poison, receiver, log}, "poison", isPermanent)
	if err != nil {
		return err
	}
	handler := r.router.AddConsumerHandler(name, name, source, func(msg *message.Message) error {
		return receiver.Receive(msg.Context(), queue.BatchOf(msg))
	})
	handler.AddMiddleware(reportFailure(log, "a batch was not stored, and will come again"), isolate(poisonQueue), waitOutOutages(log), recoverer(log))
	return nil
}

// AddRelay gives a subscriber's batches to a handler that sees to its own failures.
func (r *Router) AddRelay(name string, source message.Subscriber, handle func(context.Context, queue.Batch) error) {
	log := r.log.With("handler", name)
	handler := r.router.AddConsumerHandler(name, name, source, func(msg *message.Message) error { return handle(msg.Context(), queue.BatchOf(msg)) })
	handler.AddMiddleware(reportFailure(log, "a record was not delivered, and will come again"), recoverer(log))
}

// AddTick runs one pass of background work for each message of a source. A pass that fails is nacked.
func (r *Router) AddTick(name string, source message.Subscriber, pass func(context.Context) error) {
	log := r.log.With("handler", name)
	handler := r.router.AddConsumerHandler(name, name, source, func(msg *message.Message) error { return pass(msg.Context()) })
	handler.AddMiddleware(reportFailure(log, "a background pass failed; the next will try again"), recoverer(log))
}
