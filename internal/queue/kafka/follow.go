package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/IBM/sarama"

	"github.com/redrive/redrive/internal/letter"
)

// Following says how to read some ordinary topics.
type Following struct {
	Group  string
	Topics []string
	// FromOldest makes a new group start at the oldest offset, and not the newest.
	FromOldest bool
	// Concurrency is how many keys of one partition can be in hand at once. With 1, the whole partition is in order.
	Concurrency int
	// MayBeMissing means that the topics are made when they are first needed, so that their absence is no news.
	MayBeMissing bool
}

// Follower is a subscriber for ordinary topics. Each of its batches holds records that must be handled
// in order, and takes word of each through queue.Batch.Handled.
type Follower struct {
	*Subscriber
	duty *following
}

// Follow returns a subscriber that waits for topics which do not exist yet.
func (e *Endpoint) Follow(f Following) *Follower {
	d := &following{Following: f, endpoint: e, log: e.log.With("group", f.Group)}
	d.problem.Store(new(errors.New("it has not joined its consumer group yet")))
	return &Follower{newSubscriber(e, d, d.log), d}
}

// Health returns nil once the group's starting offsets are committed, and for as long as nothing fails.
func (f *Follower) Health(context.Context) error { return *f.duty.problem.Load() }

type following struct {
	Following
	endpoint *Endpoint
	log      *slog.Logger
	problem  atomic.Pointer[error]
	// starts is set at the first look, and then stays.
	starts atomic.Pointer[starts]
}

func (f *following) sources(ctx context.Context) ([]source, error) {
	return await(ctx, func() ([]source, error) {
		metadata, err := f.endpoint.metadata(f.Topics)
		if err != nil {
			return nil, err
		}
		var sources []source
		for _, topic := range metadata.Topics {
			switch err := codeError(topic.Err); {
			case errors.Is(err, sarama.ErrUnknownTopicOrPartition):
				if !f.MayBeMissing {
					f.log.Warn("a topic does not exist; it will be read once it does", "topic", topic.Name)
				}
			case err != nil:
				return nil, fmt.Errorf("topic %s: %w", topic.Name, err)
			default:
				sources = append(sources, source{name: topic.Name, id: topic.Uuid, partitions: len(topic.Partitions)})
			}
		}
		slices.SortFunc(sources, func(a, b source) int { return strings.Compare(a.name, b.name) })
		if f.starts.Load() == nil {
			found, err := f.endpoint.findStarts(f.Following, sources)
			if err != nil {
				return nil, err
			}
			f.starts.CompareAndSwap(nil, found)
		}
		if len(sources) == 0 {
			f.note(nil)
		}
		return sources, nil
	})
}

func (f *following) prepare(context.Context) (string, error) { return f.Group, nil }

func (f *following) note(err error) {
	if f.problem.Store(&err); err != nil {
		f.log.Warn("a consumer is paused and will resume by itself", "error", err)
	}
}

// place commits a new group's offsets before anything is delivered, so that a restart skips nothing.
func (f *following) place(ctx context.Context, g *generation) error {
	isNew := func(p *partition) bool { return p.committed < 0 }
	starts := f.starts.Load()
	g.label = starts.label
	for _, p := range g.partitions {
		if p.next.Offset = p.committed; isNew(p) {
			p.next.Offset = starts.newest[p.key]
			p.done.Store(new(p.next))
		} else {
			p.stored = new(p.next)
		}
	}
	if !slices.ContainsFunc(g.partitions, isNew) {
		return nil
	}
	if err := errors.Join(g.commit(ctx), g.readCommitted()); err != nil {
		return err
	}
	if slices.ContainsFunc(g.partitions, isNew) {
		return errors.New("the group's first offsets could not be committed")
	}
	return nil
}

func (*following) save(context.Context, *generation, map[string]letter.Position) error { return nil }

func (f *following) newFlow(r *reader) flow { return newKeyedFlow(r, f.Concurrency) }
