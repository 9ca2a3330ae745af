package cloud

import (
	"context"
	"sync"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"gocloud.dev/pubsub"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/pacing"
	"github.com/redrive/redrive/internal/queue"
)

const (
	// MaxBatch is the most messages that are stored together, and so that a driver should fetch ahead.
	MaxBatch      = 200
	maxBatchBytes = 4 << 20
	// gocloud hands over one message at a time, and does not say when its buffer is empty.
	linger          = 2 * time.Millisecond
	retryAfter      = time.Second
	shutdownTimeout = 5 * time.Second
)

// subscriber is a Watermill subscriber for all of an endpoint's sources. Each message is a queue.Batch.
type subscriber struct {
	*Endpoint
}

// NewSubscriber returns a subscriber that acknowledges a message to its broker only once the router has.
func (e *Endpoint) NewSubscriber() message.Subscriber { return subscriber{e} }

// Subscribe ignores the topic, and waits out every failure.
func (s subscriber) Subscribe(ctx context.Context, _ string) (<-chan *message.Message, error) {
	out := make(chan *message.Message)
	var reading sync.WaitGroup
	reading.Go(func() { <-ctx.Done() })
	for _, source := range s.Sources {
		s.log.Info("reading a dead-letter queue", "source", source)
		reading.Go(func() {
			for ctx.Err() == nil {
				if err := s.read(ctx, source, out); ctx.Err() == nil {
					s.log.Warn("intake is paused and will resume by itself", "source", source, "error", err)
				}
				pacing.Sleep(ctx, retryAfter)
			}
		})
	}
	go func() {
		reading.Wait()
		close(out)
	}()
	return out, nil
}

// Close has nothing to do: the router ends the subscription's context, and waits for the channel.
func (subscriber) Close() error { return nil }

// read uses one subscription until it fails, since gocloud does not let a failed one recover.
func (s subscriber) read(ctx context.Context, source string, out chan<- *message.Message) error {
	subscription, err := s.Driver.Subscribe(ctx, source)
	if err != nil {
		return err
	}
	defer func() {
		// This sends the last acknowledgements. If it cannot, their messages come again.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
		defer cancel()
		_ = subscription.Shutdown(ctx)
	}()
	for {
		received, err := receive(ctx, subscription)
		if err != nil {
			return err
		}
		if err := s.store(ctx, source, received, out); err != nil {
			return err
		}
	}
}

func receive(ctx context.Context, subscription *pubsub.Subscription) ([]*pubsub.Message, error) {
	first, err := subscription.Receive(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, linger)
	defer cancel()
	received := []*pubsub.Message{first}
	for size := len(first.Body); len(received) < MaxBatch && size < maxBatchBytes; {
		msg, err := subscription.Receive(ctx)
		if err != nil {
			// If that was more than the end of the wait, the next call says so.
			break
		}
		received, size = append(received, msg), size+len(msg.Body)
	}
	return received, nil //nolint:nilerr // See above.
}

func (s subscriber) store(ctx context.Context, source string, received []*pubsub.Message, out chan<- *message.Message) (err error) {
	batch := queue.Batch{Deliveries: make([]queue.Delivery, len(received))}
	acks := make([]func() error, len(received))
	for i, msg := range received {
		batch.Deliveries[i], acks[i] = s.Driver.Read(ctx, source, msg)
		batch.Deliveries[i].Source = letter.InTopic(s.Name, source)
	}
	if !queue.Deliver(ctx, out, batch) {
		for _, msg := range received {
			msg.Nack()
		}
		return queue.ErrNacked
	}
	for _, ack := range acks {
		if ackErr := ack(); err == nil {
			err = ackErr
		}
	}
	return err
}

// Ack is how most drivers acknowledge.
func Ack(msg *pubsub.Message) func() error {
	return func() error {
		msg.Ack()
		return nil
	}
}
