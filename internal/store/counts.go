package store

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/redrive/redrive/internal/letter"
)

const totalsTable Table = "totals"

const poisonedKey = "poisoned"

func countsTable(field letter.Field) Table { return Table("counts-by-" + field) }

func countKey(index letter.Index) string { return string(index.State) + " " + index.Value }

// Counts returns the size of every index of a field that has letters. It reads no letters.
func (r *Repository) Counts(ctx context.Context, field letter.Field) (map[letter.Index]int64, error) {
	sums, err := r.sum(ctx, countsTable(field))
	if err != nil {
		return nil, err
	}
	counts := make(map[letter.Index]int64, len(sums))
	for key, n := range sums {
		state, value, _ := strings.Cut(key, " ")
		counts[letter.Index{State: letter.State(state), Field: field, Value: value}] = n
	}
	return counts, nil
}

// Totals count what has ever happened in a store.
type Totals struct {
	Events   map[letter.EventKind]int64
	Poisoned int64
}

// Totals returns the store's totals.
func (r *Repository) Totals(ctx context.Context) (Totals, error) {
	sums, err := r.sum(ctx, totalsTable)
	if err != nil {
		return Totals{}, err
	}
	totals := Totals{Events: map[letter.EventKind]int64{}, Poisoned: sums[poisonedKey]}
	delete(sums, poisonedKey)
	for kind, n := range sums {
		totals.Events[letter.EventKind(kind)] = n
	}
	return totals, nil
}

// CountPoisoned records that a record could not be handled.
func (r *Repository) CountPoisoned(ctx context.Context) error {
	lay, err := r.layout(ctx)
	if err != nil {
		return err
	}
	var effects Effects
	effects.add(totalsTable, poisonedKey, 1)
	return lay.shards[0].apply(ctx, &effects)
}

func (r *Repository) sum(ctx context.Context, table Table) (map[string]int64, error) {
	sums := map[string]int64{}
	err := r.readEveryShard(ctx, table, func(values map[string]string) error {
		for key, value := range values {
			n, err := strconv.ParseInt(value, 10, 64)
			if err != nil {
				return fmt.Errorf("%w: a counter in %s: %w", ErrCorrupt, table, err)
			}
			sums[key] += n
		}
		return nil
	})
	return sums, err
}

// readEveryShard gives merge each shard's copy of a table, one at a time.
func (r *Repository) readEveryShard(ctx context.Context, table Table, merge func(map[string]string) error) error {
	lay, err := r.layout(ctx)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	return lay.each(func(s *shard) error {
		values, err := s.driver.All(ctx, s.number, table)
		if err != nil {
			return driverError("read "+string(table), err)
		}
		mu.Lock()
		defer mu.Unlock()
		return merge(values)
	})
}

func (s *shard) apply(ctx context.Context, effects *Effects) error {
	return driverError("write", s.driver.Apply(ctx, s.number, effects))
}

func (s *shard) sizes(ctx context.Context, indexes []letter.Index) ([]int64, error) {
	sizes := make([]int64, len(indexes))
	for i, index := range indexes {
		values, err := s.driver.Get(ctx, s.number, countsTable(index.Field), []string{countKey(index)})
		if err != nil {
			return nil, driverError("read a counter", err)
		}
		// An index without a counter is empty.
		sizes[i], _ = strconv.ParseInt(string(values[0]), 10, 64)
	}
	return sizes, nil
}
