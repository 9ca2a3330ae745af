package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/IBM/sarama"
	"golang.org/x/sync/semaphore"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
)

// maxBytesInFlight bounds memory, however many partitions have a backlog.
const maxBytesInFlight = 3 * maxBatchBytes

// NewSubscriber returns a subscriber for all of the endpoint's dead-letter topics. It keeps its
// positions in the ledger as well as in Kafka.
func (e *Endpoint) NewSubscriber(ledger queue.Ledger) *Subscriber {
	return newSubscriber(e, &intake{endpoint: e, ledger: ledger}, e.log)
}

type intake struct {
	endpoint *Endpoint
	ledger   queue.Ledger
	era      string
}

func (in *intake) sources(ctx context.Context) ([]source, error) {
	sources, err := in.endpoint.discover(ctx)
	return readable(sources), err
}

func (in *intake) prepare(ctx context.Context) (group string, err error) {
	storeID, era, err := in.ledger.Identify(ctx)
	in.era = era
	return in.endpoint.Group(storeID), err
}

func (in *intake) note(err error) {
	if errors.Is(err, sarama.ErrGroupAuthorizationFailed) {
		err = fmt.Errorf("%w; or name another with --group", err)
		in.endpoint.groupDenied.Store(&err)
	}
	if err == nil {
		in.endpoint.groupDenied.Store(nil)
	} else {
		in.endpoint.log.Warn("intake is paused and will resume by itself", "error", err)
	}
}

// place takes the lower of the group's offset and the store's position. If either is missing it takes
// zero, which the reader corrects to the oldest offset. An imported position needs no group.
func (in *intake) place(ctx context.Context, g *generation) error {
	positions, err := in.ledger.Positions(ctx)
	for _, p := range g.partitions {
		position, known := positions[p.key]
		if !known {
			continue
		}
		if p.next = position; position.Offset == letter.Unknown {
			p.next.Offset = 0
			continue
		}
		p.stored = &position
		if p.next.Imported = false; p.committed >= 0 {
			p.next.Offset = min(p.committed, position.Offset)
		} else if !position.Imported {
			p.next.Offset = 0
		}
	}
	return err
}

var errRewound = errors.New("the store restarted or its positions went back, so intake starts again from those")

// save notices a store that has gone back in time. Letters that it had acknowledged may be
// gone, so their offsets must not be saved. It looks the same when a stalled process saves old positions.
func (in *intake) save(ctx context.Context, g *generation, moved map[string]letter.Position) error {
	_, era, err := in.ledger.Identify(ctx)
	if err != nil {
		return err
	}
	positions, err := in.ledger.Positions(ctx)
	if err != nil {
		return err
	}
	if era != in.era || slices.ContainsFunc(g.partitions, func(p *partition) bool {
		expected := cmp.Or(p.saved, p.stored)
		return expected != nil && positions[p.key].Offset < expected.Offset
	}) {
		return errRewound
	}
	if len(moved) == 0 {
		return nil
	}
	saveErr := in.ledger.SavePositions(ctx, moved)
	if _, era, err = in.ledger.Identify(ctx); err != nil || era == in.era {
		return cmp.Or(saveErr, err)
	}
	// It went back between the look and the save, so what was just saved may claim letters that it has lost.
	for key := range moved {
		moved[key] = letter.Position{Offset: letter.Unknown, Expired: moved[key].Expired, ExpiredAt: moved[key].ExpiredAt}
	}
	return errors.Join(errRewound, in.ledger.SavePositions(ctx, moved))
}

func (*intake) newFlow(r *reader) flow {
	return &batchFlow{reader: r, free: semaphore.NewWeighted(maxBytesInFlight), turns: map[*partition]chan struct{}{}}
}

// batchFlow hands over whole batches. All partitions share their room, since all wait for one store.
type batchFlow struct {
	*reader
	free *semaphore.Weighted
	// turns has the channel that each partition's last batch closes.
	turns    map[*partition]chan struct{}
	inFlight sync.WaitGroup
}

func (*batchFlow) room(*partition) int32 { return maxBatchBytes }

func (f *batchFlow) wait() { f.inFlight.Wait() }

func (f *batchFlow) send(ctx context.Context, p *partition, deliveries []queue.Delivery, size int, reached letter.Position) {
	weight := int64(min(max(size, recordOverhead), maxBytesInFlight))
	if f.free.Acquire(ctx, weight) != nil {
		return
	}
	done := make(chan struct{})
	batch := queue.Batch{Deliveries: deliveries, Turn: f.turns[p]}
	f.turns[p] = done

	f.inFlight.Go(func() {
		defer f.free.Release(weight)
		if len(deliveries) > 0 && !queue.Deliver(ctx, f.out, batch) {
			f.stop(queue.ErrNacked)
		} else if batch.AwaitTurn(ctx) == nil {
			p.done.Store(&reached)
			close(done)
		}
	})
}
