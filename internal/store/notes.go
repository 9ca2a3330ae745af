package store

import (
	"context"
	"encoding/json"
	"fmt"
)

const notesTable Table = "notes"

// SaveNote keeps a small JSON document that one function leaves for another. The last write wins.
func (r *Repository) SaveNote(ctx context.Context, name string, note any) error {
	lay, err := r.layout(ctx)
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(note)
	if err != nil {
		return fmt.Errorf("encode the note %s: %w", name, err)
	}
	var effects Effects
	effects.put(notesTable, name, encoded)
	return lay.shards[0].apply(ctx, &effects)
}

// LoadNote reads a note, and leaves the target as it is when there is none.
func (r *Repository) LoadNote(ctx context.Context, name string, into any) error {
	_, err := r.loadNote(ctx, name, into)
	return err
}

// EditNote changes a note atomically, and returns it. Edit is called again, on the newer note, if
// another got in first. It reports whether it changed anything.
func EditNote[T any](ctx context.Context, r *Repository, name string, edit func(*T) bool) (T, error) {
	for {
		var note T
		old, err := r.loadNote(ctx, name, &note)
		if err != nil || !edit(&note) {
			return note, err
		}
		encoded, err := json.Marshal(note)
		if err != nil {
			return note, fmt.Errorf("encode the note %s: %w", name, err)
		}
		if replaced, err := r.driver.Exchange(ctx, 0, notesTable, name, old, encoded); replaced || err != nil {
			return note, driverError("write a note", err)
		}
	}
}

func (r *Repository) loadNote(ctx context.Context, name string, into any) (encoded []byte, err error) {
	if _, err := r.layout(ctx); err != nil {
		return nil, err
	}
	values, err := r.driver.Get(ctx, 0, notesTable, []string{name})
	if err != nil || values[0] == nil {
		return nil, driverError("read a note", err)
	}
	if err := json.Unmarshal(values[0], into); err != nil {
		return nil, fmt.Errorf("%w: the note %s: %w", ErrCorrupt, name, err)
	}
	return values[0], nil
}
