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
	if _, err := r.layout(ctx); err != nil {
		return err
	}
	values, err := r.driver.Get(ctx, 0, notesTable, []string{name})
	if err != nil || values[0] == nil {
		return driverError("read a note", err)
	}
	if err := json.Unmarshal(values[0], into); err != nil {
		return fmt.Errorf("%w: the note %s: %w", ErrCorrupt, name, err)
	}
	return nil
}
