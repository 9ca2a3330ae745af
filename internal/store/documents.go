package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Documents are the JSON values that the functions keep beside the letters. They are all in the
// first shard, so that any of them can change together.

// Notes holds the documents of which there is one.
const Notes Table = "notes"

// ErrUnchanged ends an edit with nothing written and no error.
var ErrUnchanged = errors.New("the document is unchanged")

// Writes are changes to documents that are made together.
type Writes struct {
	effects Effects
	err     error
}

// Put saves a document.
func (w *Writes) Put(table Table, key string, document any) {
	encoded, err := json.Marshal(document)
	if err != nil {
		w.err = fmt.Errorf("encode %s %s: %w", table, key, err)
	}
	w.effects.put(table, key, encoded)
}

// Delete removes a document.
func (w *Writes) Delete(table Table, key string) { w.effects.put(table, key, nil) }

// Audit adds to the audit log.
func (w *Writes) Audit(entry *AuditEntry) { w.effects.audit(entry) }

// Write makes changes that depend on nothing. The last write wins.
func (r *Repository) Write(ctx context.Context, gather func(*Writes)) error {
	var w Writes
	gather(&w)
	lay, err := r.layout(ctx)
	if err := errors.Join(w.err, err); err != nil {
		return err
	}
	return lay.shards[0].apply(ctx, &w.effects)
}

// Documents returns those of a table's documents that exist.
func Documents[T any](ctx context.Context, r *Repository, table Table, keys ...string) (map[string]T, error) {
	values, err := r.encodedDocuments(ctx, table, keys...)
	if err != nil {
		return nil, err
	}
	documents := make(map[string]T, len(keys))
	for i, value := range values {
		if value != nil {
			if documents[keys[i]], err = decodeDocument[T](table, keys[i], value); err != nil {
				return nil, err
			}
		}
	}
	return documents, nil
}

// Document returns the zero value when there is none.
func Document[T any](ctx context.Context, r *Repository, table Table, key string) (T, error) {
	documents, err := Documents[T](ctx, r, table, key)
	return documents[key], err
}

// Keys lists the documents of a small table.
func (r *Repository) Keys(ctx context.Context, table Table) ([]string, error) {
	if _, err := r.layout(ctx); err != nil {
		return nil, err
	}
	values, err := r.driver.All(ctx, 0, table)
	return slices.Sorted(maps.Keys(values)), driverError("read "+string(table), err)
}

// Edit changes a document atomically, with the writes, and returns it. It starts from the zero value if
// there is none. Change is called again, on the newer document, if another got in first; when a reply
// was lost, that other may have been itself.
func Edit[T any](ctx context.Context, r *Repository, table Table, key string, change func(*T, *Writes) error) (document T, err error) {
	for {
		old, err := r.encodedDocuments(ctx, table, key)
		if err == nil {
			document, err = decodeDocument[T](table, key, old[0])
		}
		var w Writes
		if err == nil {
			err = change(&document, &w)
		}
		if errors.Is(err, ErrUnchanged) {
			return document, nil
		}
		if w.Put(table, key, &document); err != nil || w.err != nil {
			return document, errors.Join(err, w.err)
		}
		if applied, err := r.driver.ApplyIf(ctx, 0, table, key, old[0], &w.effects); applied || err != nil {
			return document, driverError("write "+string(table), err)
		}
	}
}

// EditNote is Edit for a note alone. Change reports whether it changed anything.
func EditNote[T any](ctx context.Context, r *Repository, name string, change func(*T) bool) (T, error) {
	return Edit(ctx, r, Notes, name, func(note *T, _ *Writes) error {
		if !change(note) {
			return ErrUnchanged
		}
		return nil
	})
}

func (r *Repository) encodedDocuments(ctx context.Context, table Table, keys ...string) ([][]byte, error) {
	if _, err := r.layout(ctx); err != nil || len(keys) == 0 {
		return nil, err
	}
	values, err := r.driver.Get(ctx, 0, table, keys)
	return values, driverError("read "+string(table), err)
}

func decodeDocument[T any](table Table, key string, encoded []byte) (document T, err error) {
	if encoded != nil {
		if err := json.Unmarshal(encoded, &document); err != nil {
			return document, fmt.Errorf("%w: %s %s: %w", ErrCorrupt, table, key, err)
		}
	}
	return document, nil
}
