package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/redrive/redrive/internal/queue"
)

const retryAfter = time.Second

// Subscriber is a Watermill subscriber for all of an endpoint's dead-letter topics. Each message is
// a queue.Batch from one partition, and many are in flight. An offset is committed only when it and
// all before it are acknowledged; after a nack, reading starts again from there.
type Subscriber struct {
	endpoint *Endpoint
	ledger   queue.Ledger

	closing context.Context //nolint:containedctx // Watermill's Close takes none.
	close   context.CancelFunc
	running sync.WaitGroup
}

// NewSubscriber returns a subscriber that keeps its positions in the ledger as well as in Kafka.
func (e *Endpoint) NewSubscriber(ledger queue.Ledger) *Subscriber {
	s := &Subscriber{endpoint: e, ledger: ledger}
	s.closing, s.close = context.WithCancel(context.Background()) //nolint:gosec // Close calls it.
	return s
}

// Subscribe ignores the topic, since discovery finds them. It waits out every failure.
func (s *Subscriber) Subscribe(ctx context.Context, _ string) (<-chan *message.Message, error) {
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(s.closing, cancel)
	out := make(chan *message.Message)
	s.running.Go(func() {
		defer close(out)
		for ctx.Err() == nil {
			if err := s.consume(ctx, out); err != nil && ctx.Err() == nil {
				s.endpoint.log.Warn("intake is paused and will resume by itself", "error", err)
				sleep(ctx, retryAfter)
			}
		}
	})
	return out, nil
}

// Close returns once the last acknowledgements are committed and the group is left.
func (s *Subscriber) Close() error {
	s.close()
	s.running.Wait()
	return nil
}

// consume stays in the consumer group, from one generation to the next, until something fails.
func (s *Subscriber) consume(ctx context.Context, out chan<- *message.Message) error {
	e := s.endpoint
	if sources, err := e.discover(ctx); err != nil {
		return err
	} else if len(readable(sources)) == 0 {
		sleep(ctx, retryAfter)
		return nil
	}
	storeID, era, err := s.ledger.Identify(ctx)
	if err != nil {
		return err
	}
	settings := *e.client.Config()
	settings.Consumer.Offsets.AutoCommit.Enable = false
	client, err := sarama.NewClient(e.config.Brokers, &settings)
	if err != nil {
		return err
	}
	defer client.Close()
	groupName := cmp.Or(e.config.Group, "redrive-"+storeID)
	group, err := sarama.NewConsumerGroupFromClient(groupName, client)
	if err != nil {
		return err
	}
	defer group.Close()
	go func() {
		for err := range group.Errors() {
			e.log.Warn("the consumer group reported an error", "group", groupName, "error", err)
		}
	}()

	for ctx.Err() == nil {
		sources, err := e.discover(ctx)
		if sources = readable(sources); err != nil || len(sources) == 0 {
			return err
		}
		g := &generation{endpoint: e, ledger: s.ledger, era: era, client: client, group: groupName, sources: sources, out: out}
		err = group.Consume(ctx, namesOf(sources), g)
		if errors.Is(err, sarama.ErrGroupAuthorizationFailed) {
			err = fmt.Errorf("grant Read on the consumer group %s, or name another with --group: %w", groupName, err)
			e.groupDenied.Store(&err)
			return err
		}
		if !errors.Is(err, errRejoin) {
			return err
		}
	}
	return nil
}

// errRejoin ends a generation that has not failed.
var errRejoin = errors.New("the partitions have to be shared out again")

// watchSources returns when the topics or their partitions have changed.
func (g *generation) watchSources(ctx context.Context) error {
	for sleep(ctx, discoverEvery) {
		if sources, err := g.endpoint.discover(ctx); err == nil && !slices.Equal(readable(sources), g.sources) {
			break
		}
	}
	return errRejoin
}

// sleep reports whether it slept to the end.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
