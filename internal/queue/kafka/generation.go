package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
)

const (
	commitEvery   = 500 * time.Millisecond
	commitTimeout = 5 * time.Second
)

// generation reads the partitions that one generation of the consumer group gave to this process.
type generation struct {
	endpoint *Endpoint
	ledger   queue.Ledger
	era      string
	client   sarama.Client
	group    string
	sources  []source
	out      chan<- *message.Message

	session    sarama.ConsumerGroupSession
	partitions []*partition
}

type partition struct {
	topic  string
	number int32
	key    string

	// These belong to the reader.
	turn     <-chan struct{}
	fetching bool
	retryAt  time.Time
	// allowance is how many bytes it is safe to fetch, or zero when the partition is not behind.
	allowance int32
	// next has the offset to fetch. It is what done will be once all that is in flight is acknowledged.
	next letter.Position
	// stored is the position that the store had when the generation began, if it had one.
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
	g.endpoint.groupDenied.Store(nil)
	g.endpoint.log.Info("joined the consumer group", "group", g.group, "partitions", len(g.partitions))

	var work sync.WaitGroup
	work.Go(func() { stop(g.watchSources(ctx)) })
	work.Go(func() { newReader(g, stop).run(ctx) })
	work.Go(func() {
		for sleep(ctx, commitEvery) {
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

// findStarts takes the lower of the group's offset and the store's position. If either is missing
// it takes zero, which the reader corrects to the oldest offset. An imported position needs no group.
func (g *generation) findStarts(ctx context.Context) error {
	claims := g.session.Claims()
	if len(claims) == 0 {
		return nil
	}
	positions, err := g.ledger.Positions(ctx)
	if err != nil {
		return err
	}
	coordinator, err := g.client.Coordinator(g.group)
	if err != nil {
		return err
	}
	committed, err := coordinator.FetchOffset(sarama.NewOffsetFetchRequest(g.client.Config().Version, g.group, claims))
	if err != nil {
		return fmt.Errorf("read the group's offsets: %w", err)
	}
	for _, s := range g.sources {
		for _, number := range claims[s.name] {
			p := &partition{topic: s.name, number: number, key: g.endpoint.positionKey(s, number)}
			if position, known := positions[p.key]; known {
				p.stored, p.next = &position, position
				p.next.Imported = false
				if block := committed.GetBlock(s.name, number); block != nil && block.Offset >= 0 {
					p.next.Offset = min(block.Offset, position.Offset)
				} else if !position.Imported {
					p.next.Offset = 0
				}
			}
			g.partitions = append(g.partitions, p)
		}
	}
	return nil
}

// commit saves what is acknowledged, first in the store and then in Kafka.
func (g *generation) commit(ctx context.Context) error {
	moved := map[string]letter.Position{}
	for _, p := range g.partitions {
		if done := p.done.Load(); done != nil && (p.saved == nil || *p.saved != *done) {
			moved[p.key] = *done
		}
	}
	if err := g.checkLedger(ctx); err != nil {
		return err
	}
	if len(moved) > 0 {
		if err := g.ledger.SavePositions(ctx, moved); err != nil {
			return err
		}
	}
	for _, p := range g.partitions {
		if position, hasMoved := moved[p.key]; hasMoved {
			p.saved = &position
			// One of these moves the offset forwards and the other backwards.
			g.session.MarkOffset(p.topic, p.number, position.Offset, "")
			g.session.ResetOffset(p.topic, p.number, position.Offset, "")
		}
	}
	g.session.Commit()
	return nil
}

var errRewound = errors.New("the store restarted or was restored, so intake goes back to the store's own positions")

// checkLedger notices a store that has gone back in time. Letters that it had acknowledged may be
// gone, so their offsets must not be saved.
func (g *generation) checkLedger(ctx context.Context) error {
	_, era, err := g.ledger.Identify(ctx)
	if err != nil {
		return err
	}
	positions, err := g.ledger.Positions(ctx)
	if err != nil {
		return err
	}
	if era != g.era || slices.ContainsFunc(g.partitions, func(p *partition) bool {
		expected := cmp.Or(p.saved, p.stored)
		return expected != nil && positions[p.key].Offset < expected.Offset
	}) {
		return errRewound
	}
	return nil
}
