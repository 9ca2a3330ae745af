package store

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/redrive/redrive/internal/letter"
)

// Change is one edit of one letter.
type Change struct {
	// Letter is the letter as last loaded. Afterwards it is the letter as stored, or as Apply refused it.
	// After a failed write it is the letter as it may be stored, so that a further change finds out.
	Letter *letter.Letter
	// Apply edits a copy. It is called again, on a fresh copy, if the letter changed meanwhile.
	// It must replace the content, not edit it, and may run at the same time as another change's.
	Apply func(*letter.Letter) error
	// Audit, if set, is recorded with the edit.
	Audit *AuditEntry
	// Err is why Apply refused, or letter.ErrNotFound, with letter.ErrPurged if that is why. It is nil if the edit is stored.
	Err error
}

// Update makes each change to the newest version of its letter, atomically with the indexes and
// counters. A letter may be in several changes. After an error, some may be stored.
func (r *Repository) Update(ctx context.Context, changes []*Change) error {
	lay, err := r.layout(ctx)
	if err != nil {
		return err
	}
	return byShard(changes,
		func(c *Change) *shard { return lay.byID(c.Letter.ID) },
		func(s *shard, changes []*Change) (err error) {
			for err == nil && len(changes) > 0 {
				changes, err = s.tryChanges(ctx, changes)
			}
			return err
		})
}

// tryChanges makes one attempt, and returns the changes that are still to be made.
func (s *shard) tryChanges(ctx context.Context, changes []*Change) (left []*Change, err error) {
	plan := swapPlan{tally: newTally(), swap: newSwap(min(len(changes), MaxWrite))}
	edited := make(map[letter.ID]*letter.Letter, min(len(changes), MaxWrite))
	var tried, later []*Change
	for _, c := range changes {
		if edited[c.Letter.ID] != nil || len(tried) == MaxWrite {
			later = append(later, c)
			continue
		}
		after := *c.Letter
		if c.Err = c.Apply(&after); c.Err != nil {
			continue
		}
		if err := plan.add(s.seq(after.ID), c.Letter, &after); err != nil {
			return nil, err
		}
		if c.Audit != nil {
			plan.swap.audit(c.Audit)
		}
		after.Version = plan.swap.Version
		edited[after.ID], tried = &after, append(tried, c)
	}
	if len(tried) == 0 {
		return later, nil
	}
	changed, err := s.driver.Swap(ctx, s.number, plan.finish())
	if err == nil && len(changed) > 0 {
		return s.reload(ctx, append(tried, later...), changed)
	}
	for _, c := range changes {
		if after := edited[c.Letter.ID]; after != nil {
			c.Letter = after
		}
	}
	return later, driverError("change letters", err)
}

func (s *shard) reload(ctx context.Context, changes []*Change, seqs []int64) ([]*Change, error) {
	part := StatusOnly
	if slices.ContainsFunc(changes, func(c *Change) bool { return c.Letter.Content != nil }) {
		part = Whole
	}
	letters, err := s.load(ctx, seqs, part)
	if err != nil {
		return nil, err
	}
	newest := map[letter.ID]*letter.Letter{}
	for _, seq := range seqs {
		newest[s.id(seq)] = nil
	}
	for _, l := range letters {
		newest[l.ID] = l
	}
	return slices.DeleteFunc(changes, func(c *Change) bool {
		switch l, moved := newest[c.Letter.ID]; {
		case !moved:
		case l == nil || l.Mark != c.Letter.Mark:
			c.Err = fmt.Errorf("%w: %d", letter.ErrNotFound, c.Letter.ID)
			return true
		case l.State == letter.Purged:
			c.Err = fmt.Errorf("%w: %d: %w", letter.ErrNotFound, c.Letter.ID, letter.ErrPurged)
			return true
		default:
			c.Letter = l
		}
		return false
	}), nil
}

func newSwap(rows int) Swap { return Swap{Rows: make([]Row, 0, rows), Version: newVersion()} }

// swapPlan works out everything that follows from the difference between two versions of a letter.
type swapPlan struct {
	swap              Swap
	enc               encoder
	entering, leaving indexMoves
	tally             tally
}

func (p *swapPlan) add(seq int64, before, after *letter.Letter) (err error) {
	row := Row{Seq: seq, CreatedAt: int64(before.CreatedAt), Version: before.Version}
	if row.Head, err = p.enc.head(&after.Status); err != nil {
		return err
	}
	if after.Content != before.Content {
		var frames []*sharedFrames
		if row.Body, frames, err = p.enc.body(after.Content); err != nil {
			return err
		}
		switch {
		case after.Content == nil:
			p.swap.countFrames(&p.enc.traces, before.Failures, -1)
		case before.Content == nil:
			p.swap.useFrames(frames)
		default:
			p.swap.useFrames(frames[len(before.Failures):])
		}
	}
	p.swap.Rows = append(p.swap.Rows, row)

	was, is := before.Indexes(), after.Indexes()
	p.leaving.add(seq, was, is)
	p.entering.add(seq, is, was)
	var events []letter.Event
	if before.State != letter.Purged && after.State != letter.Purged {
		events = after.Events[len(before.Events):]
	}
	p.tally.change(&before.Status, &after.Status, events)
	for _, event := range events {
		if alias, found := event.Alias(); found {
			p.swap.put(Identities, string(alias[:]), strconv.AppendInt(nil, seq, 10))
		}
	}
	return nil
}

func (p *swapPlan) finish() *Swap {
	p.tally.addTo(&p.swap.Effects)
	p.swap.add(changesTable, changesKey, 1)
	p.swap.Add = p.entering.postings(&p.swap.Effects, +1)
	p.swap.Remove = p.leaving.postings(&p.swap.Effects, -1)
	return &p.swap
}
