package sqlite

import (
	"bytes"
	"context"
	"errors"
	"strconv"

	"github.com/redrive/redrive/internal/store"
)

const (
	seqBits   = 40
	runLength = 64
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
		count := int64(len(in.Heads))
		err = tx.QueryRowContext(ctx, `INSERT INTO sequences VALUES (?1, ?2, ?3)
			ON CONFLICT DO UPDATE SET last = last + ?2, at = max(at, ?3) RETURNING last - ?2 + 1, at`,
			shard, count, in.At).Scan(&result.FirstSeq, &result.At)
		if err != nil {
			return err
		}
		for i := range count {
			seq := result.FirstSeq + i
			tx.exec(`INSERT INTO heads VALUES (?, ?, 0, ?)`, rowID(shard, seq), result.At, in.Heads[i])
			tx.exec(`INSERT INTO bodies VALUES (?, ?)`, rowID(shard, seq), in.Bodies[i])
			tx.put(shard, store.Identities, in.Identities[i], seq)
		}
		for alias, row := range in.Aliases {
			tx.put(shard, store.Identities, alias, result.FirstSeq+row)
		}
		tx.addPostings(shard, in.Postings, result.FirstSeq)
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
			if tx.exec(`UPDATE heads SET head = ?, version = version + 1 WHERE id = ? AND created_at = ? AND version = ?`,
				row.Head, id, row.CreatedAt, row.Version) == 0 {
				changed = append(changed, row.Seq)
			}
			if row.Body != nil {
				tx.exec(`UPDATE bodies SET body = ? WHERE id = ?`, row.Body, id)
			}
		}
		if len(changed) > 0 {
			return errChanged
		}
		eachCell(swap.Remove, 0, func(term []byte, run, bits int64) {
			if tx.exec(`DELETE FROM cells WHERE shard = ? AND term = ? AND run = ? AND bits & ~? = 0`, shard, term, run, bits) == 0 {
				tx.exec(`UPDATE cells SET bits = bits & ~? WHERE shard = ? AND term = ? AND run = ?`, bits, shard, term, run)
			}
		})
		tx.addPostings(shard, swap.Add, 0)
		tx.apply(shard, &swap.Effects)
		return nil
	})
	if errors.Is(err, errChanged) {
		return changed, nil
	}
	return nil, err
}

// Apply implements store.Driver.
func (d *Driver) Apply(ctx context.Context, shard int, effects *store.Effects) error {
	_, err := d.Swap(ctx, shard, &store.Swap{Effects: *effects})
	return err
}

// Exchange implements store.Driver.
func (d *Driver) Exchange(ctx context.Context, shard int, table store.Table, key string, old, value []byte) (replaced bool, err error) {
	err = d.write(ctx, func(tx *transaction) error {
		stored, err := get(ctx, tx, shard, table, []string{key})
		if replaced = err == nil && bytes.Equal(stored[0], old); replaced {
			tx.put(shard, table, key, value)
		}
		return err
	})
	return replaced && err == nil, err
}

func (tx *transaction) put(shard int, table store.Table, key string, value any) {
	tx.exec(`INSERT INTO entries VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value WHERE value != excluded.value`,
		shard, string(table), []byte(key), value)
}

func (tx *transaction) addPostings(shard int, postings []store.Posting, firstSeq int64) {
	eachCell(postings, firstSeq, func(term []byte, run, bits int64) {
		tx.exec(`INSERT INTO cells VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET bits = bits | excluded.bits`, shard, term, run, bits)
	})
}

// eachCell gathers neighbouring sequence numbers of a posting into the bits of a cell.
func eachCell(postings []store.Posting, firstSeq int64, do func(term []byte, run, bits int64)) {
	for _, posting := range postings {
		var run, bits int64
		for _, seq := range posting.Seqs {
			seq += firstSeq
			if bits != 0 && seq/runLength != run {
				do(posting.Term[:], run, bits)
				bits = 0
			}
			run, bits = seq/runLength, bits|1<<(seq%runLength)
		}
		do(posting.Term[:], run, bits)
	}
}

func (tx *transaction) apply(shard int, effects *store.Effects) {
	for table, values := range effects.Puts {
		for key, value := range values {
			tx.put(shard, table, key, value)
		}
	}
	for table, deltas := range effects.Adds {
		for key, delta := range deltas {
			tx.exec(`INSERT INTO entries VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET value = value + excluded.value`,
				shard, string(table), []byte(key), delta)
			if delta <= 0 {
				tx.exec(`DELETE FROM entries WHERE shard = ? AND name = ? AND key = ? AND value = 0`, shard, string(table), []byte(key))
			}
		}
	}
}
