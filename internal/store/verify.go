package store

import (
	"context"
	"slices"
	"strconv"

	"github.com/redrive/redrive/internal/letter"
)

// Every write of letters counts itself here, so that a verification can tell whether they stood still.
const (
	changesTable Table  = "changes"
	changesKey   string = "letters"
)

// Verification says how the indexes and the counters differ from the letters.
type Verification struct {
	Letters int64
	// Damaged letters cannot be read, and no repair brings them back.
	Damaged []letter.ID
	// Lost letters are gone, and have left identities that would keep their records from being stored again.
	Lost []letter.ID
	// These count entries of indexes, identities and counters.
	Stale, Missing, Unidentified, Miscounted int64
	// WasBusy means that letters changed meanwhile. Then any of those counts may be wrong, and no counter is repaired.
	WasBusy bool
}

// IsSound reports whether there is nothing to repair.
func (v *Verification) IsSound() bool {
	return v.Stale+v.Missing+v.Unidentified+v.Miscounted == 0 && len(v.Lost) == 0
}

// Verify reads every letter and every index entry, and changes nothing.
func (r *Repository) Verify(ctx context.Context) (Verification, error) {
	return r.verify(ctx, func(context.Context, *verifier) error { return nil })
}

func (r *Repository) verify(ctx context.Context, then func(context.Context, *verifier) error) (found Verification, err error) {
	lay, err := r.layout(ctx)
	if err != nil {
		return found, err
	}
	for _, s := range lay.shards {
		v := &verifier{shard: s, tally: newTally()}
		if err := v.run(ctx); err != nil {
			return found, driverError("verify", err)
		}
		found = Verification{
			Letters: found.Letters + v.Letters, Damaged: append(found.Damaged, v.Damaged...), Lost: append(found.Lost, v.Lost...),
			Stale: found.Stale + v.Stale, Missing: found.Missing + v.Missing,
			Unidentified: found.Unidentified + v.Unidentified, Miscounted: found.Miscounted + v.Miscounted, WasBusy: found.WasBusy || v.WasBusy,
		}
		if err := then(ctx, v); err != nil {
			return found, driverError("repair", err)
		}
	}
	return found, nil
}

// verifier works out for one shard what its letters call for, by the same rules as when they were written.
type verifier struct {
	*shard
	Verification

	changes  []byte
	traces   traceSplitter
	tally    tally
	expected Effects
	// corrections would set each counter that is wrong.
	corrections Effects
	// dangling would remove the identities of lost letters.
	dangling   Effects
	highestSeq int64
}

func (v *verifier) run(ctx context.Context) error {
	before, err := v.driver.Get(ctx, v.number, changesTable, []string{changesKey})
	if err != nil {
		return err
	}
	v.changes = before[0]
	err = v.eachLetter(ctx, func(letters []*letter.Letter) error {
		v.expect(letters)
		missing, err := v.missingIdentities(ctx, letters)
		v.Unidentified += int64(len(missing.Puts[Identities]))
		return err
	})
	if err != nil {
		return err
	}
	err = v.driver.EachPosting(ctx, v.number, func(postings []Posting) error {
		valid, stale, err := v.judge(ctx, postings)
		v.Missing, v.Stale = v.Missing-valid, v.Stale+int64(len(stale.Remove))
		return err
	})
	if err != nil {
		return err
	}
	if err := v.findLost(ctx); err != nil {
		return err
	}
	// Fewer than none are missing where some are there twice.
	v.Missing, v.Stale = max(v.Missing, 0), v.Stale+max(-v.Missing, 0)
	if err := v.compareCounters(ctx); err != nil {
		return err
	}
	after, err := v.driver.Get(ctx, v.number, changesTable, []string{changesKey})
	v.WasBusy = err == nil && !slices.Equal(after[0], v.changes)
	return err
}

func (v *verifier) eachLetter(ctx context.Context, visit func([]*letter.Letter) error) error {
	return v.driver.EachRow(ctx, v.number, func(seqs []int64) error {
		statuses, err := v.load(ctx, seqs, StatusOnly)
		for err == nil && len(statuses) > 0 {
			seqs = seqs[:pageOf(statuses, func(l *letter.Letter) *letter.Letter { return l })]
			for i := range seqs {
				seqs[i] = v.seq(statuses[i].ID)
			}
			var letters []*letter.Letter
			if letters, err = v.load(ctx, seqs, Whole); err == nil {
				err, statuses = visit(letters), statuses[len(seqs):]
			}
		}
		return err
	})
}

func (v *verifier) expect(letters []*letter.Letter) {
	clear(v.traces.known)
	for _, l := range letters {
		v.highestSeq = max(v.highestSeq, v.seq(l.ID))
		if v.Letters++; l.Content != nil && l.Damaged {
			v.Damaged = append(v.Damaged, l.ID)
		}
		if l.State == "" {
			continue
		}
		for _, index := range l.Indexes() {
			if v.Missing++; index.IsCounted() {
				v.expected.add(countsTable(index), countKey(index), 1)
			}
		}
		v.tally.change(&letter.Status{}, &l.Status, nil)
		if l.Content != nil {
			v.expected.countFrames(&v.traces, l.Failures, +1)
		}
	}
}

func (v *verifier) findLost(ctx context.Context) error {
	err := v.driver.EachEntry(ctx, v.number, Identities, func(pairs []string) error {
		seqs := make([]int64, len(pairs)/2)
		for i := range seqs {
			seqs[i], _ = strconv.ParseInt(pairs[2*i+1], 10, 64)
		}
		if len(seqs) == 0 {
			return nil
		}
		rows, err := v.driver.Rows(ctx, v.number, seqs, StatusOnly)
		for i, row := range rows {
			if row.Head == nil && err == nil {
				v.Lost = append(v.Lost, v.id(row.Seq))
				v.dangling.put(Identities, pairs[2*i], nil)
			}
		}
		return err
	})
	v.Lost = slices.Compact(slices.Sorted(slices.Values(v.Lost)))
	return err
}

// missingIdentities returns what would put them back.
func (v *verifier) missingIdentities(ctx context.Context, letters []*letter.Letter) (missing Effects, err error) {
	var keys []string
	var seqs []int64
	for _, l := range letters {
		if l.Content != nil && l.Damaged {
			continue
		}
		for _, identity := range l.Identities() {
			keys, seqs = append(keys, string(identity[:])), append(seqs, v.seq(l.ID))
		}
	}
	if len(keys) == 0 {
		return missing, nil
	}
	holders, err := v.driver.Get(ctx, v.number, Identities, keys)
	for i, holder := range holders {
		if holder == nil {
			missing.put(Identities, keys[i], strconv.AppendInt(nil, seqs[i], 10))
		}
	}
	return missing, err
}

// judge counts the entries that their letters call for, and returns a swap that takes out the others.
func (v *verifier) judge(ctx context.Context, postings []Posting) (valid int64, stale Swap, err error) {
	var seqs []int64
	for _, posting := range postings {
		seqs = append(seqs, posting.Seqs...)
	}
	letters, err := v.load(ctx, slices.Compact(slices.Sorted(slices.Values(seqs))), StatusOnly)
	bySeq := make(map[int64]*letter.Letter, len(letters))
	for _, l := range letters {
		bySeq[v.seq(l.ID)] = l
	}
	stale = newSwap(0)
	guarded := map[int64]bool{}
	for _, posting := range postings {
		for _, seq := range posting.Seqs {
			switch l := bySeq[seq]; {
			case l != nil && l.State == "":
				// Its entries are all that shows a letter whose status is damaged.
			case l != nil && slices.ContainsFunc(l.Indexes(), posting.isOf):
				valid++
			default:
				stale.Remove = append(stale.Remove, Posting{Term: posting.Term, Seqs: []int64{seq}, Sparse: posting.Sparse})
				if l != nil && !guarded[seq] && err == nil {
					guarded[seq], err = true, v.guard(&stale, l)
				}
			}
		}
	}
	return valid, stale, err
}

func (p Posting) isOf(index letter.Index) bool {
	t := term(index)
	return t == p.Term || p.Term.State() == 0 && slices.Equal(t.Subject(), p.Term.Subject())
}

// compareCounters leaves out those that count what has ever happened, since purged letters no longer show that.
func (v *verifier) compareCounters(ctx context.Context) error {
	last, err := v.lastSeq(ctx)
	if err != nil {
		return err
	}
	if last < v.highestSeq {
		v.Miscounted++
		v.corrections.raise(Sequence, LastKey, v.highestSeq)
	}
	v.tally.addTo(&v.expected)
	tables := []Table{openDaysTable, openHoursTable}
	if len(v.Damaged) == 0 {
		// A damaged letter does not say which frames it has.
		tables = append(tables, frameUsesTable)
	}
	for _, state := range (letter.Selection{State: letter.AnyStateOrPurged}).States() {
		for _, field := range []letter.Field{letter.ByState, letter.BySource, letter.ByTopic, letter.ByGroup} {
			tables = append(tables, countsTable(letter.Index{State: state, Field: field}))
		}
	}
	for _, table := range slices.Compact(slices.Sorted(slices.Values(tables))) {
		stored, err := v.driver.All(ctx, v.number, table)
		if err != nil {
			return err
		}
		for key, n := range v.expected.Adds[table] {
			if right := strconv.FormatInt(n, 10); stored[key] != right {
				v.corrections.put(table, key, []byte(right))
			}
			delete(stored, key)
		}
		for key := range stored {
			v.corrections.put(table, key, nil)
			if dependent, found := table.Dependent(); found {
				v.corrections.put(dependent, key, nil)
			}
		}
		v.Miscounted += int64(len(v.corrections.Puts[table]))
	}
	return nil
}
