package sqlite

import (
	"bytes"
	"context"

	"github.com/redrive/redrive/internal/store"
)

// ApplyIf implements store.Driver.
func (d *Driver) ApplyIf(ctx context.Context, shard int, table store.Table, key string, expected []byte, effects *store.Effects) (applied bool, err error) {
	err = d.write(ctx, func(tx *transaction) error {
		stored, err := get(ctx, tx, shard, table, []string{key})
		if applied = err == nil && bytes.Equal(stored[0], expected); applied {
			tx.apply(shard, effects)
		}
		return err
	})
	return applied && err == nil, err
}

const (
	upsertEntry = `INSERT INTO entries VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET value = `
	deleteEntry = `DELETE FROM entries WHERE shard = ? AND name = ? AND key = ?`
)

func (tx *transaction) put(shard int, table store.Table, key string, value any) {
	tx.exec(upsertEntry+`excluded.value WHERE value != excluded.value`, shard, string(table), []byte(key), value)
}

func (tx *transaction) add(shard int, table store.Table, key string, delta int64) {
	tx.exec(upsertEntry+`value + excluded.value`, shard, string(table), []byte(key), delta)
	if delta > 0 || tx.exec(deleteEntry+` AND value = 0`, shard, string(table), []byte(key)) == 0 {
		return
	}
	if dependent, found := table.Dependent(); found {
		tx.exec(deleteEntry, shard, string(dependent), []byte(key))
	}
}

func (tx *transaction) apply(shard int, effects *store.Effects) {
	for table, values := range effects.Puts {
		for key, value := range values {
			if len(value) == 0 {
				tx.exec(deleteEntry, shard, string(table), []byte(key))
			} else {
				tx.put(shard, table, key, value)
			}
		}
	}
	for table, deltas := range effects.Adds {
		for key, delta := range deltas {
			tx.add(shard, table, key, delta)
		}
	}
	for table, values := range effects.Raises {
		for key, value := range values {
			tx.exec(upsertEntry+`excluded.value WHERE value < excluded.value`, shard, string(table), []byte(key), value)
		}
	}
	for _, table := range effects.Clears {
		tx.exec(`DELETE FROM entries WHERE shard = ? AND name = ?`, shard, string(table))
	}
	for table, values := range effects.Appends {
		for _, value := range values {
			tx.add(shard, table, store.LastKey, 1)
			tx.exec(`INSERT INTO entries SELECT shard, name, CAST(value AS BLOB), ? FROM entries WHERE shard = ? AND name = ? AND key = ?`,
				value, shard, string(table), []byte(store.LastKey))
		}
	}
}
