package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/redrive/redrive/internal/pacing"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/redrive/redrive/internal/letter"
)

const retryAfter = time.Second

// Subscriber is a Watermill subscriber in a consumer group. Each message is a queue.Batch from one
// partition, and many are in flight. An offset is committed only when it and all before it are
// acknowledged; after a nack, reading starts again from there.
type Subscriber struct {
	endpoint *Endpoint
	duty     duty
	log      *slog.Logger

	closing context.Context //nolint:containedctx // Watermill's Close takes none.
	close   context.CancelFunc
	running sync.WaitGroup
}

// duty is all that differs between intake and a relay's consumer.
type duty interface {
	// sources returns the topics to read now, sorted by name.
	sources(ctx context.Context) ([]source, error)
	// prepare returns the name of the group, before each time that it is joined anew.
	prepare(ctx context.Context) (group string, err error)
	// place sets where each of a generation's partitions starts.
	place(ctx context.Context, g *generation) error
	// save is told of positions before Kafka is.
	save(ctx context.Context, g *generation, moved map[string]letter.Position) error
	newFlow(r *reader) flow
	// note hears why the group cannot be used, or nil once a generation has begun.
	note(err error)
}

func newSubscriber(e *Endpoint, d duty, log *slog.Logger) *Subscriber {
	s := &Subscriber{endpoint: e, duty: d, log: log}
	s.closing, s.close = context.WithCancel(context.Background()) //nolint:gosec // Close calls it.
	return s
}

// Subscribe ignores the topic, since the subscriber finds its own. It waits out every failure.
func (s *Subscriber) Subscribe(ctx context.Context, _ string) (<-chan *message.Message, error) {
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(s.closing, cancel)
	out := make(chan *message.Message)
	s.running.Go(func() {
		defer close(out)
		for ctx.Err() == nil {
			if err := s.consume(ctx, out); err != nil && ctx.Err() == nil {
				s.duty.note(err)
				pacing.Sleep(ctx, retryAfter)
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
	if sources, err := s.duty.sources(ctx); err != nil {
		return err
	} else if len(sources) == 0 {
		pacing.Sleep(ctx, retryAfter)
		return nil
	}
	groupName, err := s.duty.prepare(ctx)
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
	group, err := sarama.NewConsumerGroupFromClient(groupName, client)
	if err != nil {
		return err
	}
	defer group.Close()
	go func() {
		for err := range group.Errors() {
			s.log.Warn("the consumer group reported an error", "group", groupName, "error", err)
		}
	}()

	for ctx.Err() == nil {
		sources, err := s.duty.sources(ctx)
		if err != nil || len(sources) == 0 {
			return err
		}
		err = group.Consume(ctx, namesOf(sources), &generation{Subscriber: s, client: client, group: groupName, sources: sources, out: out})
		if errors.Is(err, sarama.ErrGroupAuthorizationFailed) {
			return fmt.Errorf("grant Read on the consumer group %s: %w", groupName, err)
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
	for pacing.Sleep(ctx, discoverEvery) {
		if sources, err := g.duty.sources(ctx); err == nil && !slices.Equal(sources, g.sources) {
			break
		}
	}
	return errRejoin
}
