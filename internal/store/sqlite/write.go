package sqlite

import (
	"context"
	"errors"
	"strconv"

	"github.com/redrive/redrive/internal/store"
)

const (
	seqBits   = 40
	runLength = 64
	timeKey   = "at"
)

func rowID(shard int, seq int64) int64 { return int64(shard)<<seqBits | seq }

// Insert implements store.Driver.
func (d *Driver) Insert(ctx context.Context, shard int, in *store.Insertion) (result store.Inserted, err error) {
	err = d.write(ctx, func(tx *transaction) error {
		holders, err := get(ctx, tx, shard, store.Identities, in.Identities)
		if err != nil {
			return err
		}
		if result.Taken, err = takenSeqs(holders); result.Taken != nil || err != nil {
			return err
		}
		var last int64
		err = tx.QueryRowContext(ctx, `SELECT ifnull(max(value) FILTER (WHERE key = ?), 0), max(?, ifnull(max(value) FILTER (WHERE key = ?), 0))
			FROM (SELECT key, CAST(value AS INTEGER) AS value FROM entries WHERE shard = ? AND name = ?)`,
			[]byte(store.LastKey), in.At, []byte(timeKey), shard, string(store.Sequence)).Scan(&last, &result.At)
		if err != nil {
			return err
		}
		if result.FirstSeq = last + 1; in.Wanted != nil {
			result.FirstSeq = max(result.FirstSeq, in.Wanted[0])
		}
		seqOf := func(row int64) int64 { return in.Seq(result.FirstSeq, row) }
		for i := range in.Heads {
			last = seqOf(int64(i))
			tx.exec(`INSERT INTO heads VALUES (?, ?, ?, ?)`, rowID(shard, last), result.At, in.Version, in.Heads[i])
			tx.exec(`INSERT INTO bodies VALUES (?, ?)`, rowID(shard, last), in.Bodies[i])
			tx.put(shard, store.Identities, in.Identities[i], last)
		}
		tx.put(shard, store.Sequence, store.LastKey, last)
		tx.put(shard, store.Sequence, timeKey, result.At)
		for alias, row := range in.Aliases {
			tx.put(shard, store.Identities, alias, seqOf(row))
		}
		tx.addPostings(shard, in.Postings, seqOf)
		tx.apply(shard, &in.Effects)
		return nil
	})
	return result, err
}

// takenSeqs returns nil when no identity has a holder.
func takenSeqs(holders [][]byte) (taken []int64, err error) {
	for i, holder := range holders {
		if holder == nil {
			continue
		}
		if taken == nil {
			taken = make([]int64, len(holders))
		}
		if taken[i], err = strconv.ParseInt(string(holder), 10, 64); err != nil {
			return nil, errors.Join(store.ErrCorrupt, err)
		}
	}
	return taken, nil
}

// errChanged rolls a swap back.
var errChanged = errors.New("a row has changed")

// Swap implements store.Driver.
func (d *Driver) Swap(ctx context.Context, shard int, swap *store.Swap) (changed []int64, err error) {
	err = d.write(ctx, func(tx *transaction) error {
		for _, row := range swap.Rows {
			id := rowID(shard, row.Seq)
			if tx.exec(`UPDATE heads SET head = ?, version = ? WHERE id = ? AND created_at = ? AND version = ?`,
				row.Head, swap.Version, id, row.CreatedAt, row.Version) == 0 {
				changed = append(changed, row.Seq)
			}
			if row.Body != nil {
				tx.exec(`UPDATE bodies SET body = ? WHERE id = ?`, row.Body, id)
			}
		}
		if len(changed) > 0 {
			return errChanged
		}
		eachCell(swap.Remove, itself, func(term []byte, run, bits int64) {
			if tx.exec(`DELETE FROM cells WHERE shard = ? AND term = ? AND run = ? AND bits & ~? = 0`, shard, term, run, bits) == 0 {
				tx.exec(`UPDATE cells SET bits = bits & ~? WHERE shard = ? AND term = ? AND run = ?`, bits, shard, term, run)
			}
		})
		tx.addPostings(shard, swap.Add, itself)
		tx.apply(shard, &swap.Effects)
		return nil
	})
	if errors.Is(err, errChanged) {
		return changed, nil
	}
	return nil, err
}

func (tx *transaction) addPostings(shard int, postings []store.Posting, seqOf func(int64) int64) {
	eachCell(postings, seqOf, func(term []byte, run, bits int64) {
		tx.exec(`INSERT INTO cells VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET bits = bits | excluded.bits`, shard, term, run, bits)
	})
}

func itself(seq int64) int64 { return seq }

// eachCell gathers neighbouring sequence numbers of a posting into the bits of a cell.
func eachCell(postings []store.Posting, seqOf func(int64) int64, do func(term []byte, run, bits int64)) {
	for _, posting := range postings {
		var run, bits int64
		for _, seq := range posting.Seqs {
			seq = seqOf(seq)
			if bits != 0 && seq/runLength != run {
				do(posting.Term[:], run, bits)
				bits = 0
			}
			run, bits = seq/runLength, bits|1<<(seq%runLength)
		}
		do(posting.Term[:], run, bits)
	}
}
