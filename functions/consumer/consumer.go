// Package consumer gives a Watermill consumer retries and dead letters that Redrive can replay.
//
// A message whose handler fails is tried again in place, or through a redelivery topic so that the
// main topic keeps moving. When it has failed for good it goes to <topic>.DLT, or to Redrive over
// HTTP. It is acknowledged only once that next place has it.
package consumer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"time"

	"github.com/redrive/redrive/internal/pacing"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/redrive/redrive/internal/logs"
	"github.com/redrive/redrive/internal/post"
)

// Config says what becomes of a message that fails.
type Config struct {
	// Group is the consumer group. Dead letters name it, and only it handles its redeliveries.
	Group string
	// Publisher writes the dead-letter and redelivery topics. Kafka.Publisher makes one that keeps
	// keys and headers exactly, and waits for every replica.
	Publisher message.Publisher
	// Retry says how a message is tried again in place, while its partition waits.
	// Nil means 3 times, a second apart, or not at all if Redelivery is set.
	Retry *Backoff
	// Redelivery, if set, says how a message is then tried again through <topic>-retry.
	Redelivery *Backoff
	// Push, if set, sends dead letters to Redrive in place of <topic>.DLT.
	Push *Push
	// Logger hears of dead letters, and of writes that fail. Nil means slog.Default().
	Logger *slog.Logger
}

// Consumer is the failure handling of one consumer group. It is safe for concurrent use.
type Consumer struct {
	config Config
	log    *slog.Logger
	push   *post.Receiver
}

// New checks the config.
func New(config Config) (*Consumer, error) {
	switch {
	case config.Group == "":
		return nil, errors.New("consumer: Group is required")
	case config.Publisher == nil && config.Redelivery != nil:
		return nil, errors.New("consumer: Redelivery needs a Publisher")
	case config.Publisher == nil && config.Push == nil:
		return nil, errors.New("consumer: dead letters need a Publisher or Push")
	case config.Retry == nil && config.Redelivery == nil:
		config.Retry = &Backoff{Retries: 3, Delay: time.Second}
	}
	if err := errors.Join(config.Retry.check("Retry"), config.Redelivery.check("Redelivery")); err != nil {
		return nil, err
	}
	config.Retry, config.Redelivery, config.Push = clone(config.Retry), clone(config.Redelivery), clone(config.Push)
	c := &Consumer{config: config, log: logs.Throttle(cmp.Or(config.Logger, slog.Default())).With("group", config.Group)}
	if config.Push != nil {
		var err error
		if c.push, err = config.Push.receiver(); err != nil {
			return nil, fmt.Errorf("consumer: Push: %w", err)
		}
	}
	return c, nil
}

func clone[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}

// NewSubscriber returns a subscriber in a consumer group. Kafka.Subscriber is one.
type NewSubscriber func(group string) (message.Subscriber, error)

// AddHandler makes the router handle a topic with this middleware and, if Redelivery is set,
// <topic>-retry as well. That has a group of its own, <group>-retry, so that a message which waits
// there cannot hold up a rebalance of the main topic.
func (c *Consumer) AddHandler(router *message.Router, topic string, newSubscriber NewSubscriber, handle message.NoPublishHandlerFunc) error {
	groups := map[string]string{topic: c.config.Group}
	if c.config.Redelivery != nil && RetryTopic(topic) != topic {
		groups[RetryTopic(topic)] = RetryGroup(c.config.Group)
	}
	subscribers := map[string]message.Subscriber{}
	for topic, group := range groups {
		subscriber, err := newSubscriber(group)
		if err != nil {
			return fmt.Errorf("consumer: subscribe to %s: %w", topic, err)
		}
		subscribers[topic] = subscriber
	}
	for topic, group := range groups {
		router.AddConsumerHandler(group+"/"+topic, topic, subscribers[topic], handle).AddMiddleware(func(next message.HandlerFunc) message.HandlerFunc {
			return c.guard(next, reflect.ValueOf(handle).Pointer())
		})
	}
	return nil
}

// Middleware is for handlers that are added to a router by hand. With Redelivery, the same handler
// must be added for RetryTopic(topic) too.
//
// The handler fails by returning an error, by panicking, or by calling Nack. Each attempt gets a
// fresh copy of the message. Middleware returns an error, which makes the router nack, only when the
// message's context ends first.
func (c *Consumer) Middleware(next message.HandlerFunc) message.HandlerFunc {
	return c.guard(next, reflect.ValueOf(next).Pointer())
}

// guard takes the address of the application's handler, for failures that have no stack of their own.
func (c *Consumer) guard(next message.HandlerFunc, handler uintptr) message.HandlerFunc {
	return func(msg *message.Message) ([]*message.Message, error) {
		ctx := msg.Context()
		d := c.receive(msg)
		if d.Group != c.config.Group {
			return nil, nil
		}
		waiting, timeout, release := splitDeadline(ctx)
		defer release()
		if !d.awaitDue(waiting) {
			if err := c.redeliver(ctx, d); !isTooLarge(err) {
				return nil, err
			}
		}

		if d.Redeliveries > 0 {
			waiting = context.WithValue(waiting, originKey{}, Origin{d.Topic, d.Partition, d.Offset})
		}
		produced, failure := c.attempt(waiting, timeout, msg, next)
		if failure == nil {
			return produced, nil
		}
		// A handler that was cut off by a shutdown has not failed.
		if errors.Is(ctx.Err(), context.Canceled) {
			return nil, ctx.Err()
		}
		if !isPermanent(failure) && d.scheduleNext(c.config.Redelivery) {
			// A message that does not fit there must not hold up its partition.
			if err := c.redeliver(ctx, d); !isTooLarge(err) {
				return nil, err
			}
		}
		return nil, c.deadLetter(ctx, d, describe(failure, handler))
	}
}

func (c *Consumer) attempt(ctx context.Context, timeout time.Duration, msg *message.Message, next message.HandlerFunc) ([]*message.Message, error) {
	var firstFailure time.Time
	for retries := 0; ; retries++ {
		produced, err := within(ctx, timeout, func(ctx context.Context) ([]*message.Message, error) {
			return recovering(next, forHandler(ctx, msg))
		})
		if err == nil || isPermanent(err) {
			return produced, err
		}
		firstFailure = cmp.Or(firstFailure, time.Now())
		delay, again := c.config.Retry.next(retries, firstFailure)
		if !again || !pacing.Sleep(ctx, delay) {
			return nil, err
		}
	}
}

// The pause before a failed write is tried again doubles from the first to the second.
const (
	firstWritePause = 100 * time.Millisecond
	maxWritePause   = 10 * time.Second
)

// persist writes until it works, an error is final, or ctx ends. A nack would run the handler again instead.
func (c *Consumer) persist(ctx context.Context, to string, write func(context.Context) error, isFinal func(error) bool) error {
	for pause := firstWritePause; ; pause = min(2*pause, maxWritePause) {
		// A deadline on the message is for its handler, and may be the reason for this write.
		err := write(context.WithoutCancel(ctx))
		if err == nil || isFinal != nil && isFinal(err) {
			return err
		}
		c.log.Error("cannot hand over a failed message; its partition waits until that works", "to", to, "error", err)
		if !pacing.Sleep(ctx, pause) {
			return err
		}
	}
}
