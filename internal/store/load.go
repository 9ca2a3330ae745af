package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/redrive/redrive/internal/budget"
	"github.com/redrive/redrive/internal/letter"
)

// Get returns one whole letter, or letter.ErrNotFound, or letter.ErrPurged.
func (r *Repository) Get(ctx context.Context, id letter.ID) (*letter.Letter, error) {
	found, err := r.LoadOrRemains(ctx, []letter.ID{id}, StatusOnly)
	if err == nil && found[id] != nil {
		found, err = r.withContent(ctx, []*letter.Letter{found[id]})
	}
	if err != nil {
		return nil, err
	}
	if found[id] == nil {
		return nil, fmt.Errorf("%w: %d", letter.ErrNotFound, id)
	}
	if found[id].State == letter.Purged {
		return nil, fmt.Errorf("%w: %d, at %s", letter.ErrPurged, id, found[id].ChangedAt.Time().Format(time.RFC3339))
	}
	if found[id].State == "" {
		return nil, fmt.Errorf("%w: letter %d has no status", ErrCorrupt, id)
	}
	return found[id], nil
}

// GetIfThere returns nil for a letter that is not there, or has been purged.
func (r *Repository) GetIfThere(ctx context.Context, id letter.ID) (*letter.Letter, error) {
	l, err := r.Get(ctx, id)
	if errors.Is(err, letter.ErrNotFound) || errors.Is(err, letter.ErrPurged) {
		return nil, nil
	}
	return l, err
}

// withContent loads letters again, whole, once the request that wants them has room for that.
func (r *Repository) withContent(ctx context.Context, statuses []*letter.Letter) (map[letter.ID]*letter.Letter, error) {
	bytes := 0
	for _, l := range statuses {
		bytes += l.Size
	}
	if err := budget.Hold(ctx, bytes); err != nil {
		return nil, err
	}
	return r.LoadOrRemains(ctx, letter.IDs(statuses), Whole)
}

// Load returns those of the letters that exist.
func (r *Repository) Load(ctx context.Context, ids []letter.ID, part Part) (map[letter.ID]*letter.Letter, error) {
	found, err := r.LoadOrRemains(ctx, ids, part)
	maps.DeleteFunc(found, func(_ letter.ID, l *letter.Letter) bool { return l.State == letter.Purged })
	return found, err
}

// Each visits letters in order, with nil for one that does not exist. It holds the
// content of no more of them at a time than a page would.
func (r *Repository) Each(ctx context.Context, ids []letter.ID, part Part, visit func(letter.ID, *letter.Letter)) error {
	statuses, err := r.Load(ctx, ids, StatusOnly)
	for found := statuses; err == nil && len(ids) > 0; {
		count := len(ids)
		if part == Whole {
			count = pageOf(ids, func(id letter.ID) *letter.Letter { return statuses[id] })
			if found, err = r.Load(ctx, ids[:count], Whole); err != nil {
				break
			}
		}
		for _, id := range ids[:count] {
			visit(id, found[id])
		}
		ids = ids[count:]
	}
	return err
}

// pageOf counts the first items whose content may be held at once. Their statuses may be nil.
func pageOf[T any](items []T, status func(T) *letter.Letter) (count int) {
	for bytes := 0; count < len(items) && bytes < maxPageBytes; count++ {
		if l := status(items[count]); l != nil {
			bytes += l.Size
		}
	}
	return count
}

// LoadOrRemains is Load with what is left of purged letters.
func (r *Repository) LoadOrRemains(ctx context.Context, ids []letter.ID, part Part) (map[letter.ID]*letter.Letter, error) {
	lay, err := r.layout(ctx)
	if err != nil {
		return nil, err
	}
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	ids = slices.DeleteFunc(ids, func(id letter.ID) bool { return id < 1 })

	var mu sync.Mutex
	found := make(map[letter.ID]*letter.Letter, len(ids))
	err = byShard(ids, lay.byID, func(s *shard, ids []letter.ID) error {
		seqs := make([]int64, len(ids))
		for i, id := range ids {
			seqs[i] = s.seq(id)
		}
		letters, err := s.load(ctx, seqs, part)
		mu.Lock()
		defer mu.Unlock()
		for _, l := range letters {
			found[l.ID] = l
		}
		return err
	})
	return found, err
}

// Find returns the letter behind each identity that is known, as its own or as an alias.
// An alias lives in its letter's shard, so every shard is asked.
func (r *Repository) Find(ctx context.Context, identities []letter.Identity) (map[letter.Identity]letter.ID, error) {
	lay, err := r.layout(ctx)
	if err != nil || len(identities) == 0 {
		return nil, err
	}
	keys := keysOf(identities)
	perShard := make([]map[letter.Identity]letter.ID, len(lay.shards))
	err = lay.each(func(s *shard) error {
		values, err := s.driver.Get(ctx, s.number, Identities, keys)
		if err != nil {
			return driverError("find identities", err)
		}
		perShard[s.number] = map[letter.Identity]letter.ID{}
		for i, value := range values {
			if value == nil {
				continue
			}
			seq, err := strconv.ParseInt(string(value), 10, 64)
			if err != nil {
				return fmt.Errorf("%w: identity %x: %w", ErrCorrupt, identities[i], err)
			}
			perShard[s.number][identities[i]] = s.id(seq)
		}
		return nil
	})
	found := map[letter.Identity]letter.ID{}
	for _, ids := range perShard {
		maps.Copy(found, ids)
	}
	return found, err
}

// Confirm returns once letters that Find or a load showed are as safe as if they had just been written.
// Their first write may have failed short of a replica.
func (r *Repository) Confirm(ctx context.Context, known map[letter.Identity]letter.ID) error {
	lay, err := r.layout(ctx)
	if err != nil {
		return err
	}
	shardOf := func(identity letter.Identity) *shard { return lay.byID(known[identity]) }
	return byShard(slices.Collect(maps.Keys(known)), shardOf, func(s *shard, identities []letter.Identity) error {
		holders, err := s.driver.Confirm(ctx, s.number, Identities, keysOf(identities))
		if err == nil && slices.ContainsFunc(holders, func(holder []byte) bool { return holder == nil }) {
			err = errors.New("one has been lost in a failover")
		}
		return driverError("confirm letters", err)
	})
}

func keysOf(identities []letter.Identity) []string {
	keys := make([]string, len(identities))
	for i, identity := range identities {
		keys[i] = string(identity[:])
	}
	return keys
}

// load keeps the order of seqs, and leaves out rows that do not exist.
func (s *shard) load(ctx context.Context, seqs []int64, part Part) ([]*letter.Letter, error) {
	if len(seqs) == 0 {
		return nil, nil
	}
	rows, err := s.driver.Rows(ctx, s.number, seqs, part)
	if err != nil {
		return nil, driverError("load letters", err)
	}
	rows = slices.DeleteFunc(rows, func(row Row) bool { return row.Head == nil })
	letters, bodies := make([]*letter.Letter, len(rows)), make([]*body, len(rows))
	onEachCore(len(rows), func(i int) { letters[i], bodies[i] = s.decode(&rows[i], part) })
	frames, err := s.framesOf(ctx, bodies)
	if err != nil {
		return nil, err
	}
	onEachCore(len(rows), func(i int) {
		if bodies[i] != nil {
			letters[i].Content = bodies[i].content(frames)
		}
	})
	return letters, s.reloadOvertaken(ctx, letters, part)
}

// reloadOvertaken mends what only seems damaged, because a purge came between the reads of its parts.
func (s *shard) reloadOvertaken(ctx context.Context, letters []*letter.Letter, part Part) error {
	for i, l := range letters {
		if l.State == "" || l.Content == nil || !l.Damaged {
			continue
		}
		seqs := []int64{s.seq(l.ID)}
		now, err := s.load(ctx, seqs, StatusOnly)
		if len(now) == 1 && now[0].Version != l.Version {
			if now, err = s.load(ctx, seqs, part); len(now) == 1 {
				letters[i] = now[0]
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// decode returns no body where none was asked for, or where it cannot be read.
func (s *shard) decode(row *Row, part Part) (*letter.Letter, *body) {
	l := &letter.Letter{ID: s.id(row.Seq), CreatedAt: letter.Instant(row.CreatedAt), Version: row.Version}
	if err := decoder.Unmarshal(row.Head, &l.Status); err != nil {
		l.Status, l.Content = letter.Status{}, damaged(err)
		return l, nil
	}
	if part != Whole || l.State == letter.Purged {
		return l, nil
	}
	b, err := decodeBody(row.Body)
	if err != nil {
		l.Content = damaged(err)
	}
	return l, b
}

// damaged stands in for what cannot be read, so that one letter does not break every list.
func damaged(cause error) *letter.Content {
	return &letter.Content{Failures: make([]letter.Failure, 1), Damaged: true, Problem: fmt.Sprintf("%v: %v", ErrCorrupt, cause)}
}
