package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/redrive/redrive/internal/store"
)

// SQLite binds parameters more slowly the more a statement has.
const keysPerQuery = 200

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Rows implements store.Driver.
func (d *Driver) Rows(ctx context.Context, shard int, seqs []int64, part store.Part) ([]store.Row, error) {
	query := `SELECT id, created_at, version, head, NULL FROM heads WHERE id IN `
	if part == store.Whole {
		query = `SELECT id, created_at, version, head, body FROM heads LEFT JOIN bodies USING (id) WHERE id IN `
	}
	return d.rows(ctx, query, shard, seqs)
}

// SmallBodies implements store.Driver.
func (d *Driver) SmallBodies(ctx context.Context, shard int, seqs []int64) ([][]byte, error) {
	rows, err := d.rows(ctx, fmt.Sprintf(`SELECT id, 0, 0, NULL, body FROM bodies WHERE length(body) <= %d AND id IN `, store.SmallBody), shard, seqs)
	bodies := make([][]byte, len(rows))
	for i, row := range rows {
		bodies[i] = row.Body
	}
	return bodies, err
}

func (d *Driver) rows(ctx context.Context, query string, shard int, seqs []int64) ([]store.Row, error) {
	ids := make([]any, len(seqs))
	for i, seq := range seqs {
		ids[i] = rowID(shard, seq)
	}
	found := make(map[int64]store.Row, len(seqs))
	err := queryIn(ctx, d.reader, query, nil, ids, func(result *sql.Rows) error {
		var id int64
		var row store.Row
		err := result.Scan(&id, &row.CreatedAt, &row.Version, &row.Head, &row.Body)
		found[id] = row
		return err
	})
	rows := make([]store.Row, len(seqs))
	for i, seq := range seqs {
		if seq < 1<<seqBits {
			rows[i] = found[rowID(shard, seq)]
		}
		rows[i].Seq = seq
	}
	return rows, err
}

// Scan implements store.Driver.
func (d *Driver) Scan(ctx context.Context, shard int, r store.Range) ([]int64, error) {
	query := `SELECT run, bits FROM cells WHERE shard = ? AND term = ? AND run <= ? ORDER BY run DESC`
	if r.Ascending {
		query = `SELECT run, bits FROM cells WHERE shard = ? AND term = ? AND run >= ? ORDER BY run`
	}
	tx, err := d.reader.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	defer tx.Rollback() //nolint:errcheck // Nothing was written.

	var seqs []int64
	for _, term := range r.Terms {
		wanted := r.Limit
		err := each(ctx, tx, query, []any{shard, term[:], r.Beyond / runLength}, func(result *sql.Rows) (more bool, err error) {
			var run, cell int64
			err = result.Scan(&run, &cell)
			if seqs = appendSeqs(seqs, run, cell); run != r.Beyond/runLength {
				wanted -= bits.OnesCount64(uint64(cell)) //nolint:gosec // The same 64 bits.
			}
			return wanted > 0, err
		})
		if err != nil {
			return nil, err
		}
	}
	return seqs, nil
}

func appendSeqs(seqs []int64, run, cell int64) []int64 {
	for left := uint64(cell); left != 0; left &= left - 1 { //nolint:gosec // The same 64 bits.
		seqs = append(seqs, run*runLength+int64(bits.TrailingZeros64(left)))
	}
	return seqs
}

// Confirm implements store.Driver. A transaction can be read only once it is on disk.
func (d *Driver) Confirm(ctx context.Context, shard int, table store.Table, keys []string) ([][]byte, error) {
	return d.Get(ctx, shard, table, keys)
}

// Get implements store.Driver.
func (d *Driver) Get(ctx context.Context, shard int, table store.Table, keys []string) ([][]byte, error) {
	return get(ctx, d.reader, shard, table, keys)
}

func get(ctx context.Context, db querier, shard int, table store.Table, keys []string) ([][]byte, error) {
	blobs := make([]any, len(keys))
	for i, key := range keys {
		blobs[i] = []byte(key)
	}
	found := map[string][]byte{}
	err := queryIn(ctx, db, `SELECT key, value FROM entries WHERE shard = ? AND name = ? AND key IN `,
		[]any{shard, string(table)}, blobs, func(result *sql.Rows) error {
			var key string
			var value []byte
			err := result.Scan(&key, &value)
			found[key] = value
			return err
		})
	values := make([][]byte, len(keys))
	for i, key := range keys {
		values[i] = found[key]
	}
	return values, err
}

// All implements store.Driver.
func (d *Driver) All(ctx context.Context, shard int, table store.Table) (map[string]string, error) {
	values := map[string]string{}
	err := each(ctx, d.reader, `SELECT key, value FROM entries WHERE shard = ? AND name = ?`,
		[]any{shard, string(table)}, func(result *sql.Rows) (more bool, err error) {
			var key, value string
			err = result.Scan(&key, &value)
			values[key] = value
			return true, err
		})
	return values, err
}

// queryIn runs a query that ends in "IN " for all of the items, some at a time.
func queryIn(ctx context.Context, db querier, query string, args, items []any, scan func(*sql.Rows) error) error {
	for some := range slices.Chunk(items, keysPerQuery) {
		list := "(?" + strings.Repeat(",?", len(some)-1) + ")"
		err := each(ctx, db, query+list, slices.Concat(args, some), func(result *sql.Rows) (bool, error) { return true, scan(result) })
		if err != nil {
			return err
		}
	}
	return nil
}

func each(ctx context.Context, db querier, query string, args []any, scan func(*sql.Rows) (more bool, err error)) error {
	result, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer result.Close()
	for more := true; more && result.Next(); {
		if more, err = scan(result); err != nil {
			return err
		}
	}
	return result.Err()
}
