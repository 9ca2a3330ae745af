package store

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/klauspost/compress/s2"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/redrive/redrive/internal/letter"
)

// Sieve rules letters out by their stored bytes, which costs a fraction of loading them. It must be safe for concurrent use.
type Sieve interface {
	// Wants is given text in which every part of a letter, and each line of its traces, is whole. A letter is kept if any is wanted.
	Wants(text []byte) bool
	// Keeps is for a record that may say more than its bytes show.
	Keeps(letter.Record) bool
}

const (
	// All shards share a step.
	maxSieveStep = 32_768
	sieveChunk   = 512
	// A body or frames that unpack to more are left to be loaded, within the bounds of a page.
	maxSiftedBytes  = 16 * SmallBody
	maxFramesAtOnce = 16 * maxSiftedBytes
)

// siftingTurns bounds the memory of all searches and shards together.
var siftingTurns = semaphore.NewWeighted(6)

// sift returns which of some rows the sieve keeps. Those that are large, or cannot be read, are kept.
func (s *shard) sift(ctx context.Context, sieve Sieve, seqs []int64) (kept []bool, err error) {
	var wantedWords uint64
	for place, word := range words {
		if sieve.Wants([]byte(word)) {
			wantedWords |= 1 << place
		}
	}
	kept = make([]bool, len(seqs))
	var sifting errgroup.Group
	for from := 0; from < len(seqs) && err == nil; from += sieveChunk {
		if to := min(from+sieveChunk, len(seqs)); siftingTurns.Acquire(ctx, 1) == nil {
			sifting.Go(func() error {
				defer siftingTurns.Release(1)
				return s.siftChunk(ctx, sieve, wantedWords, seqs[from:to], kept[from:to])
			})
		}
		err = ctx.Err()
	}
	return kept, cmp.Or(sifting.Wait(), driverError("search letters", err))
}

func (s *shard) siftChunk(ctx context.Context, sieve Sieve, wantedWords uint64, seqs []int64, kept []bool) error {
	bodies, err := s.driver.SmallBodies(ctx, s.number, seqs)
	if err != nil {
		return driverError("search letters", err)
	}
	var b body
	var plain []byte
	waiting := framesToSift{shard: s, sieve: sieve, kept: kept, users: map[string]*[]int{}}
	for i, stored := range bodies {
		if length, err := s2.DecodedLen(stored[min(1, len(stored)):]); err != nil || length > maxSiftedBytes {
			kept[i] = true
			continue
		}
		plain, err = decompress(plain, stored)
		if kept[i] = err != nil || b.read(plain) != nil || b.words&wantedWords != 0 || sieve.Wants(plain) || sieve.Keeps(b.record); kept[i] {
			continue
		}
		for _, failure := range b.failures {
			if waiting.add(i, failure); waiting.bytes >= maxFramesAtOnce {
				if err := waiting.sift(ctx); err != nil {
					return err
				}
			}
		}
	}
	return waiting.sift(ctx)
}

// framesToSift has the rows that only their frames can still keep.
type framesToSift struct {
	*shard
	sieve Sieve
	kept  []bool
	users map[string]*[]int
	bytes int
}

func (f *framesToSift) add(row int, failure bodyFailure) {
	switch users := f.users[string(failure.frames)]; {
	case failure.frames == nil:
	case failure.framesLength > maxSiftedBytes:
		f.kept[row] = true
	case users != nil:
		*users = append(*users, row)
	default:
		f.users[string(failure.frames)], f.bytes = &[]int{row}, f.bytes+failure.framesLength
	}
}

func (f *framesToSift) sift(ctx context.Context) error {
	frames, err := f.frames(ctx, slices.Collect(maps.Keys(f.users)))
	for digest, text := range frames {
		if text == nil || f.sieve.Wants(text) {
			for _, row := range *f.users[digest] {
				f.kept[row] = true
			}
		}
	}
	clear(f.users)
	f.bytes = 0
	return err
}
