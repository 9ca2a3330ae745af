package store

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// The gap between these keeps a store from turning full and back with every buffer that it frees.
	fullBelow   = 128 << 10
	freeAbove   = 512 << 10
	roomKeptFor = time.Second
)

// One large letter can be refused, and stop its partition, while small ones still fit. Its process
// notes that in the store at each attempt, so that every process can tell.
const (
	refusalNote     = "refused"
	refusalLastsFor = 5 * time.Second
)

// Full reports whether new letters are refused for want of room.
func (r *Repository) Full(ctx context.Context) (bool, error) {
	lay, err := r.layout(ctx)
	if err != nil {
		return false, err
	}
	refusedAt, err := Document[time.Time](ctx, r, Notes, refusalNote)
	if err != nil {
		return false, err
	}
	full := make([]bool, len(lay.shards))
	err = lay.each(func(s *shard) (err error) {
		full[s.number], err = s.room.isFull(ctx)
		return err
	})
	return slices.Contains(full, true) || time.Since(refusedAt) < refusalLastsFor, err
}

func (r *Repository) noteRefusal(ctx context.Context) {
	if now := time.Now(); r.refusalNotedAt.Swap(now.Unix()) != now.Unix() {
		// The caller is about to hear of the greater problem.
		_ = r.Write(ctx, func(w *Writes) { w.Put(Notes, refusalNote, now) })
	}
}

// roomGauge decides whether new letters fit in a shard, and asks the database only when it is in doubt.
type roomGauge struct {
	driver Driver
	shard  int

	mu         sync.Mutex
	room       int64
	spent      int64
	measuredAt time.Time
	full       bool
}

// take returns ErrFull unless there is room for so many bytes.
func (g *roomGauge) take(ctx context.Context, bytes int64) error {
	g.mu.Lock()
	// Other processes spend the same room, so only a small part of it is spent unseen.
	inDoubt := g.full || g.spent+bytes > g.room/8 || time.Since(g.measuredAt) > roomKeptFor
	g.mu.Unlock()
	if inDoubt {
		if _, err := g.isFull(ctx); err != nil {
			return err
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.full || g.spent+bytes > g.room {
		return ErrFull
	}
	g.spent += bytes
	return nil
}

func (g *roomGauge) isFull(ctx context.Context) (bool, error) {
	room, err := g.driver.Room(ctx, g.shard)
	if err != nil {
		return false, driverError("measure room", err)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.room, g.spent, g.measuredAt = room, 0, time.Now()
	g.full = room < fullBelow || g.full && room < freeAbove
	return g.full, nil
}
