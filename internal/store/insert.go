package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redrive/redrive/internal/letter"
)

const (
	maxWriteBytes = 8 << 20
	// A write briefly takes several times its size: in the request, the script and the log.
	writeAmplification = 3
	bytesPerRow        = 512
)

// Packed is a batch of letters that is ready to be inserted.
type Packed struct {
	entries []*entry
}

type entry struct {
	letter     *letter.Letter
	identity   letter.Identity
	aliases    []letter.Identity
	head, body []byte
	frames     []*sharedFrames
	indexes    []letter.Index
	isNew      bool
	// wanted is the id that an imported letter had.
	wanted letter.ID
}

// Pack encodes new letters. It is the costly half of inserting and needs no store, so callers can
// do it while an earlier batch is being written. A letter that has an id keeps it where that is possible.
func Pack(letters []*letter.Letter) (*Packed, error) {
	var enc encoder
	packed := &Packed{entries: make([]*entry, len(letters))}
	for i, l := range letters {
		head, err := enc.head(&l.Status)
		if err != nil {
			return nil, err
		}
		body, frames, err := enc.body(l.Content)
		if err != nil {
			return nil, err
		}
		identities := l.Identities()
		packed.entries[i] = &entry{letter: l, identity: identities[0], aliases: identities[1:], head: head, body: body, frames: frames, indexes: l.Indexes(), wanted: l.ID}
		l.ID = 0
	}
	return packed, nil
}

// Insert stores each letter whose identity is new, in order, and gives it its id and time.
// A letter whose identity is known gets only the id of the letter that has it.
// After an error some may be stored; packing and inserting them again is safe.
func (r *Repository) Insert(ctx context.Context, packed *Packed) (isNew []bool, err error) {
	lay, err := r.layout(ctx)
	if err != nil {
		return nil, err
	}
	err = byShard(packed.entries,
		func(e *entry) *shard { return lay.byIdentity(e.identity) },
		func(s *shard, entries []*entry) error {
			// The write is shared, and may have failed only after these were stored.
			if err := s.writes.Do(ctx, entries...); err != nil && !allStored(entries) {
				return err
			}
			return nil
		})
	if errors.Is(err, ErrFull) {
		r.noteRefusal(ctx)
	}
	if err != nil {
		return nil, err
	}
	isNew = make([]bool, len(packed.entries))
	for i, e := range packed.entries {
		isNew[i] = e.isNew
	}
	return isNew, nil
}

func (e *entry) isStored() bool { return e.letter.ID != 0 }

func allStored(entries []*entry) bool {
	return !slices.ContainsFunc(entries, func(e *entry) bool { return !e.isStored() })
}

func (s *shard) insert(ctx context.Context, entries []*entry) error {
	limit := MaxWrite
	for len(entries) > 0 {
		batch, bytes := nextBatch(entries, limit)
		err := s.room.take(ctx, writeAmplification*bytes)
		if err == nil {
			err = s.insertBatch(ctx, batch)
		}
		if errors.Is(err, ErrFull) && len(batch) > 1 {
			limit = len(batch) / 2
			continue
		}
		if err != nil {
			return err
		}
		entries = slices.DeleteFunc(entries, (*entry).isStored)
	}
	return nil
}

// nextBatch leaves an identity's second entry for a later batch, which will find it taken.
func nextBatch(entries []*entry, limit int) (batch []*entry, bytes int64) {
	seen := make(map[letter.Identity]bool, min(len(entries), limit))
	for _, e := range entries {
		if len(batch) == limit || bytes >= maxWriteBytes {
			break
		}
		if !seen[e.identity] {
			seen[e.identity] = true
			batch = append(batch, e)
			bytes += int64(len(e.head) + len(e.body) + bytesPerRow)
		}
	}
	return batch, bytes
}

func (s *shard) insertBatch(ctx context.Context, batch []*entry) error {
	in := &Insertion{At: time.Now().UnixMilli(), Version: newVersion(), Aliases: map[string]int64{}, Wanted: s.wantedSeqs(batch)}
	tally := newTally()
	var members indexMoves
	for i, e := range batch {
		in.Identities = append(in.Identities, string(e.identity[:]))
		in.Heads, in.Bodies = append(in.Heads, e.head), append(in.Bodies, e.body)
		in.useFrames(e.frames)
		tally.insert(e.letter)
		for _, alias := range e.aliases {
			in.Aliases[string(alias[:])] = int64(i)
		}
		members.add(int64(i), e.indexes, nil)
	}
	in.Postings = members.postings(&in.Effects, +1)
	tally.addTo(&in.Effects)
	in.add(changesTable, changesKey, 1)

	result, err := s.driver.Insert(ctx, s.number, in)
	if err != nil {
		return driverError("insert letters", err)
	}
	for i, e := range batch {
		switch {
		case result.Taken == nil:
			e.letter.ID, e.isNew = s.id(in.Seq(result.FirstSeq, int64(i))), true
			e.letter.CreatedAt, e.letter.Version = letter.Instant(result.At), in.Version
		case result.Taken[i] != 0:
			e.letter.ID = s.id(result.Taken[i])
		}
	}
	return nil
}

// wantedSeqs returns nil unless every letter's former id is one of this shard's, and they ascend.
func (s *shard) wantedSeqs(batch []*entry) (seqs []int64) {
	// An absurd id must not use up the shard's numbers.
	const maxWanted = beforeNewest / 16
	var last int64
	for _, e := range batch {
		seq := s.seq(e.wanted)
		if e.wanted < 1 || s.id(seq) != e.wanted || seq <= last || seq > maxWanted {
			return nil
		}
		seqs, last = append(seqs, seq), seq
	}
	return seqs
}
