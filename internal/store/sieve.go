package store

import (
	"context"
	"maps"
	"slices"

	"github.com/klauspost/compress/s2"
	"golang.org/x/sync/errgroup"

	"github.com/redrive/redrive/internal/letter"
)

// Sieve rules letters out by their stored bytes, which costs a fraction of loading them. It must be safe for concurrent use.
type Sieve interface {
	// Wants is given text in which every part of a letter, and each line of its traces, is whole. A letter is kept if any is wanted.
	Wants(text []byte) bool
	// CannotJudge keeps a letter whose record may say more than its bytes show.
	CannotJudge(letter.Record) bool
}

const (
	maxSieveStep = 8192
	sieveChunk   = 512
	chunksAtOnce = 4
	// A body that unpacks to more is left to be loaded, within the bounds of a page.
	maxSiftedBytes = 16 * SmallBody
)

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
	sifting.SetLimit(chunksAtOnce)
	for from := 0; from < len(seqs); from += sieveChunk {
		to := min(from+sieveChunk, len(seqs))
		sifting.Go(func() error { return s.siftChunk(ctx, sieve, wantedWords, seqs[from:to], kept[from:to]) })
	}
	return kept, sifting.Wait()
}

func (s *shard) siftChunk(ctx context.Context, sieve Sieve, wantedWords uint64, seqs []int64, kept []bool) error {
	bodies, err := s.driver.SmallBodies(ctx, s.number, seqs)
	if err != nil {
		return driverError("search letters", err)
	}
	var b body
	var plain []byte
	usersOfFrames := map[string]*[]int{}
	for i, stored := range bodies {
		if length, err := s2.DecodedLen(stored[min(1, len(stored)):]); err != nil || length > maxSiftedBytes {
			kept[i] = true
			continue
		}
		plain, err = decompress(plain, stored)
		if kept[i] = err != nil || b.read(plain) != nil || b.words&wantedWords != 0 || sieve.CannotJudge(b.record) || sieve.Wants(plain); kept[i] {
			continue
		}
		for _, failure := range b.failures {
			if users := usersOfFrames[string(failure.frames)]; users != nil {
				*users = append(*users, i)
			} else if failure.frames != nil {
				usersOfFrames[string(failure.frames)] = &[]int{i}
			}
		}
	}
	frames, err := s.frames(ctx, slices.Collect(maps.Keys(usersOfFrames)))
	for digest, text := range frames {
		if text == nil || sieve.Wants(text) {
			for _, i := range *usersOfFrames[digest] {
				kept[i] = true
			}
		}
	}
	return err
}
