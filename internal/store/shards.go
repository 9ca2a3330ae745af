package store

import (
	"context"
	"encoding/binary"
	"runtime"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/redrive/redrive/internal/batch"
	"github.com/redrive/redrive/internal/letter"
)

// layout is a store's shards, which are fixed when it is created.
type layout struct {
	id        string
	createdAt letter.Instant
	shards    []*shard
}

type shard struct {
	driver Driver
	number int
	of     int64
	room   *roomGauge
	writes *batch.Queue[*entry]
}

func newLayout(driver Driver, d description) *layout {
	lay := &layout{id: d.ID, createdAt: d.CreatedAt}
	for number := range d.Shards {
		s := &shard{driver: driver, number: number, of: int64(d.Shards), room: &roomGauge{driver: driver, shard: number}}
		s.writes = batch.NewQueue(s.insert)
		lay.shards = append(lay.shards, s)
	}
	return lay
}

func (l *layout) byIdentity(identity letter.Identity) *shard {
	return l.shards[int(binary.BigEndian.Uint16(identity[:]))%len(l.shards)]
}

// Ids go round the shards, so that an id names its shard, and one shard counts 1, 2, 3.
func (l *layout) byID(id letter.ID) *shard { return l.shards[int64(id-1)%int64(len(l.shards))] }

func (s *shard) id(seq int64) letter.ID { return letter.ID((seq-1)*s.of + int64(s.number) + 1) }

func (s *shard) seq(id letter.ID) int64 { return int64(id-1)/s.of + 1 }

// lastSeq returns the highest sequence number that has been given out.
func (s *shard) lastSeq(ctx context.Context) (int64, error) {
	values, err := s.driver.Get(ctx, s.number, Sequence, []string{LastKey})
	if err != nil {
		return 0, err
	}
	last, _ := strconv.ParseInt(string(values[0]), 10, 64)
	return last, nil
}

func (l *layout) each(do func(*shard) error) error { return inParallel(l.shards, do) }

// byShard calls do with each shard's share of the items, keeping their order.
func byShard[T any](items []T, shardOf func(T) *shard, do func(*shard, []T) error) error {
	var shards []*shard
	shares := map[*shard][]T{}
	for _, item := range items {
		s := shardOf(item)
		if shares[s] == nil {
			shards = append(shards, s)
		}
		shares[s] = append(shares[s], item)
	}
	return inParallel(shards, func(s *shard) error { return do(s, shares[s]) })
}

func inParallel[T any](items []T, do func(T) error) error {
	if len(items) == 1 {
		return do(items[0])
	}
	var group errgroup.Group
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}

// onEachCore calls do for each number below count, and shares them out if they are many.
func onEachCore(count int, do func(int)) {
	const leastShare = 256
	shares := max(1, min(runtime.GOMAXPROCS(0), count/leastShare))
	doShare := func(share int) {
		for i := count * share / shares; i < count*(share+1)/shares; i++ {
			do(i)
		}
	}
	var running sync.WaitGroup
	for share := 1; share < shares; share++ {
		running.Go(func() { doShare(share) })
	}
	doShare(0)
	running.Wait()
}
