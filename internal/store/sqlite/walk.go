package sqlite

import (
	"context"
	"database/sql"

	"github.com/redrive/redrive/internal/store"
)

// EachRow implements store.Driver.
func (d *Driver) EachRow(ctx context.Context, shard int, visit func(seqs []int64) error) error {
	for last := rowID(shard, 0); ; {
		var seqs []int64
		err := each(ctx, d.reader, `SELECT id FROM heads WHERE id > ? AND id < ? ORDER BY id LIMIT 1000`, []any{last, rowID(shard+1, 0)}, func(result *sql.Rows) (bool, error) {
			err := result.Scan(&last)
			seqs = append(seqs, last-rowID(shard, 0))
			return true, err
		})
		if err != nil || len(seqs) == 0 {
			return err
		}
		if err := visit(seqs); err != nil {
			return err
		}
	}
}

// EachEntry implements store.Driver.
func (d *Driver) EachEntry(ctx context.Context, shard int, table store.Table, visit func(pairs []string) error) error {
	for key := []byte{}; ; {
		var pairs []string
		err := each(ctx, d.reader, `SELECT key, value FROM entries WHERE shard = ? AND name = ? AND key > ? ORDER BY key LIMIT 1000`,
			[]any{shard, string(table), key}, func(result *sql.Rows) (bool, error) {
				var value string
				err := result.Scan(&key, &value)
				pairs = append(pairs, string(key), value)
				return true, err
			})
		if err != nil || len(pairs) == 0 {
			return err
		}
		if err := visit(pairs); err != nil {
			return err
		}
	}
}

// EachPosting implements store.Driver.
func (d *Driver) EachPosting(ctx context.Context, shard int, visit func([]store.Posting) error) error {
	for term, run := []byte{0}, int64(-1); ; {
		var postings []store.Posting
		err := each(ctx, d.reader, `SELECT term, run, bits FROM cells WHERE shard = ? AND (term, run) > (?, ?) ORDER BY term, run LIMIT 400`,
			[]any{shard, term, run}, func(result *sql.Rows) (bool, error) {
				var cell int64
				err := result.Scan(&term, &run, &cell)
				posting := store.Posting{Seqs: appendSeqs(nil, run, cell)}
				copy(posting.Term[:], term)
				postings = append(postings, posting)
				return true, err
			})
		if err != nil || len(postings) == 0 {
			return err
		}
		if err := visit(postings); err != nil {
			return err
		}
	}
}
