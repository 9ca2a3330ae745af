package store

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/redrive/redrive/internal/letter"
)

// Every shard has its own copy of the positions, because each can be restored to a different moment.
const positionsTable Table = "positions"

// SavePositions records how far intake has come. Callers name the partitions.
func (r *Repository) SavePositions(ctx context.Context, positions map[string]letter.Position) error {
	lay, err := r.layout(ctx)
	if err != nil {
		return err
	}
	var effects Effects
	for partition, position := range positions {
		encoded, err := json.Marshal(position)
		if err != nil {
			return fmt.Errorf("encode a position: %w", err)
		}
		effects.put(positionsTable, partition, encoded)
	}
	return lay.each(func(s *shard) error { return s.apply(ctx, &effects) })
}

// Positions returns, for each partition, the lowest position of any shard.
// A partition that some shard does not know is left out.
func (r *Repository) Positions(ctx context.Context) (map[string]letter.Position, error) {
	var lowest map[string]letter.Position
	err := r.readEveryShard(ctx, positionsTable, func(values map[string]string) error {
		merged := make(map[string]letter.Position, len(values))
		for partition, value := range values {
			var position letter.Position
			if err := json.Unmarshal([]byte(value), &position); err != nil {
				return fmt.Errorf("%w: the position of %s: %w", ErrCorrupt, partition, err)
			}
			switch other, known := lowest[partition]; {
			case known && other.Offset < position.Offset:
				merged[partition] = other
			case known || lowest == nil:
				merged[partition] = position
			}
		}
		lowest = merged
		return nil
	})
	return lowest, err
}
