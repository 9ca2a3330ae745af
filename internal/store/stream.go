package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/redrive/redrive/internal/letter"
)

const maxScanStep = 1024

// stream reads one shard's part of a list, in growing steps.
type stream struct {
	shard    *shard
	next     Range
	waiting  []*letter.Letter
	ended    bool
	examined int
	maxStep  int
	// sieve may be nil. sifted counts the rows that it has ruled out since the letter before each one.
	sieve  Sieve
	sifted map[letter.ID]int
}

// firstOf returns the stream whose letter comes next, or nil when all have ended.
func firstOf(ctx context.Context, streams []*stream, oldestFirst bool) (*stream, error) {
	var empty []*stream
	for _, s := range streams {
		if len(s.waiting) == 0 && !s.ended {
			empty = append(empty, s)
		}
	}
	if err := inParallel(empty, func(s *stream) error { return s.fill(ctx) }); err != nil {
		return nil, err
	}
	var first *stream
	for _, s := range streams {
		if len(s.waiting) > 0 && (first == nil || isOlder(s.waiting[0], first.waiting[0]) == oldestFirst) {
			first = s
		}
	}
	return first, nil
}

func isOlder(a, b *letter.Letter) bool {
	return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.ID, b.ID)) < 0
}

func (s *stream) fill(ctx context.Context) error {
	for len(s.waiting) == 0 && !s.ended {
		seqs, err := s.shard.scan(ctx, s.next)
		if err != nil {
			return err
		}
		s.ended = len(seqs) < s.next.Limit
		if len(seqs) > 0 {
			s.next.Beyond = seqs[len(seqs)-1]
		}
		if s.sieve != nil {
			if seqs, err = s.sift(ctx, seqs); err != nil {
				return err
			}
		}
		// Where the sieve keeps most rows, a page ends early, and a long step would be wasted.
		if s.sieve != nil && len(seqs) > 2*maxScanStep {
			seqs, s.ended = seqs[:maxScanStep], false
			s.next.Beyond, s.next.Limit = seqs[len(seqs)-1], maxScanStep
		} else if len(seqs) < maxScanStep/4 || s.sieve == nil {
			s.next.Limit = min(4*s.next.Limit, s.maxStep)
		}
		if s.waiting, err = s.shard.load(ctx, seqs, StatusOnly); err != nil {
			return err
		}
	}
	return nil
}

// sift always keeps the last row, whose time says how far the stream has come.
func (s *stream) sift(ctx context.Context, seqs []int64) (left []int64, err error) {
	kept, err := s.shard.sift(ctx, s.sieve, seqs)
	s.sifted = map[letter.ID]int{}
	from := 0
	for i, seq := range seqs {
		if err == nil && (kept[i] || i == len(seqs)-1) {
			left, s.sifted[s.shard.id(seq)], from = append(left, seq), i-from, i+1
		}
	}
	return left, err
}

// take also counts the rows that it passes, with those that the sieve ruled out.
func (s *stream) take() (l *letter.Letter, passed int) {
	l, s.waiting = s.waiting[0], s.waiting[1:]
	passed = 1 + s.sifted[l.ID]
	s.examined += passed
	return l, passed
}

// position is where the next page starts. Going back in time, it keeps out letters that arrive meanwhile.
func (s *stream) position() mark {
	switch {
	case len(s.waiting) > 0:
		next := s.waiting[0].ID
		return mark{justBefore(s.shard.seq(next), s.next.Ascending), s.examined + s.sifted[next]}
	case s.next.Ascending || !s.ended:
		return mark{s.next.Beyond, s.examined}
	default:
		return mark{0, s.examined}
	}
}

func justBefore(seq int64, ascending bool) int64 {
	if ascending {
		return seq - 1
	}
	return seq + 1
}

// scan returns the first sequence numbers of a range, in its order.
func (s *shard) scan(ctx context.Context, r Range) ([]int64, error) {
	seqs, err := s.driver.Scan(ctx, s.number, r)
	if err != nil {
		return nil, driverError("scan an index", err)
	}
	seqs = slices.DeleteFunc(seqs, func(seq int64) bool { return seq == r.Beyond || seq > r.Beyond != r.Ascending })
	// A letter that is being replayed is in two of the indexes that a selection of every state may use.
	slices.Sort(seqs)
	seqs = slices.Compact(seqs)
	if !r.Ascending {
		slices.Reverse(seqs)
	}
	return seqs[:min(len(seqs), r.Limit)], nil
}
