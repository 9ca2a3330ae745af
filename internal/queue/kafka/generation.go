package kafka

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redrive/redrive/internal/pacing"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/redrive/redrive/internal/letter"
)

const (
	commitEvery   = 500 * time.Millisecond
	commitTimeout = 5 * time.Second
)

// generation reads the partitions that one generation of the consumer group gave to this process.
type generation struct {
	*Subscriber
	client  sarama.Client
	group   string
	sources []source
	out     chan<- *message.Message

	session    sarama.ConsumerGroupSession
	partitions []*partition
	// label is the metadata of its commits.
	label string
}

type partition struct {
	topic  string
	number int32
	key    string

	// These belong to the reader.
	hasBegun bool
	fetching bool
	askedAt  time.Time
	retryAt  time.Time
	// isSuspect means that it was in a fetch that held a batch too large to unpack.
	isSuspect bool
	// allowance is how many bytes it is safe to fetch, or zero when the partition is not behind.
	allowance int32
	// room is how many the flow had room for at the last look.
	room int32
	// next has the offset to fetch. It is what done will be once all that is in flight is acknowledged.
	next letter.Position
	// committed is the group's offset when the generation began, or negative.
	committed int64
	// stored is how far the partition was known to be dealt with then, if it was.
	stored *letter.Position

	// saved is what this generation last committed.
	saved *letter.Position
	// done is how far the records are acknowledged, or nil before the first fetch has shown where they start.
	done atomic.Pointer[letter.Position]
}

// Setup does all of a generation's work and always returns an error. sarama keeps the membership
// alive meanwhile, and never gets to start consumers of its own.
func (g *generation) Setup(session sarama.ConsumerGroupSession) error {
	g.session = session
	ctx, stop := context.WithCancelCause(session.Context())
	defer stop(nil)
	if err := g.findStarts(ctx); err != nil {
		return err
	}
	g.duty.note(nil)
	g.log.Info("joined the consumer group", "group", g.group, "partitions", len(g.partitions))

	var work sync.WaitGroup
	work.Go(func() { stop(g.watchSources(ctx)) })
	work.Go(func() { newReader(g, stop).run(ctx) })
	work.Go(func() {
		for pacing.Sleep(ctx, commitEvery) {
			if err := g.commit(ctx); err != nil {
				stop(err)
			}
		}
	})
	work.Wait()

	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
	defer cancel()
	if err := g.commit(last); err != nil {
		return err
	}
	if session.Context().Err() != nil {
		return errRejoin
	}
	return context.Cause(ctx)
}

func (*generation) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (*generation) ConsumeClaim(sarama.ConsumerGroupSession, sarama.ConsumerGroupClaim) error {
	return nil
}

func (g *generation) findStarts(ctx context.Context) error {
	for _, s := range g.sources {
		for _, number := range g.session.Claims()[s.name] {
			g.partitions = append(g.partitions, &partition{topic: s.name, number: number, key: g.endpoint.positionKey(s, number)})
		}
	}
	if len(g.partitions) == 0 {
		return nil
	}
	if err := g.readCommitted(); err != nil {
		return err
	}
	return g.duty.place(ctx, g)
}

func (g *generation) readCommitted() error {
	commits, err := fetchCommits(g.client, g.group, g.session.Claims())
	if err != nil {
		return fmt.Errorf("read the group's offsets: %w", err)
	}
	for _, p := range g.partitions {
		p.committed = commits[topicPartition{p.topic, p.number}].Offset
	}
	return nil
}

// commit saves what is acknowledged, in Kafka last.
func (g *generation) commit(ctx context.Context) error {
	moved := map[string]letter.Position{}
	for _, p := range g.partitions {
		if done := p.done.Load(); done != nil && (p.saved == nil || *p.saved != *done) {
			moved[p.key] = *done
		}
	}
	if err := g.duty.save(ctx, g, moved); err != nil {
		return err
	}
	for _, p := range g.partitions {
		if position, hasMoved := moved[p.key]; hasMoved {
			p.saved = &position
			// One of these moves the offset forwards and the other backwards.
			g.session.MarkOffset(p.topic, p.number, position.Offset, g.label)
			g.session.ResetOffset(p.topic, p.number, position.Offset, g.label)
		}
	}
	g.session.Commit()
	return nil
}
