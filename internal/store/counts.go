package store

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/redrive/redrive/internal/letter"
)

const totalsTable Table = "totals"

const poisonedKey = "poisoned"

// Closed groups pile up over the years, so each state's are counted apart.
func countsTable(index letter.Index) Table {
	if index.Field == letter.ByGroup {
		return Table("counts-by-group-" + index.State)
	}
	return Table("counts-by-" + index.Field)
}

func countKey(index letter.Index) string { return string(index.State) + " " + index.Value }

// Counts returns the size of every index of a field that has letters in one of the states. It reads no letters.
func (r *Repository) Counts(ctx context.Context, field letter.Field, states ...letter.State) (map[letter.Index]int64, error) {
	counts, read := map[letter.Index]int64{}, map[Table]bool{}
	for _, state := range states {
		table := countsTable(letter.Index{State: state, Field: field})
		if read[table] {
			continue
		}
		read[table] = true
		sums, err := r.sum(ctx, table)
		if err != nil {
			return nil, err
		}
		for key, n := range sums {
			if state, value, _ := strings.Cut(key, " "); slices.Contains(states, letter.State(state)) {
				counts[letter.Index{State: letter.State(state), Field: field, Value: value}] = n
			}
		}
	}
	return counts, nil
}

// Sizes counts the letters that each value of a field has in the states.
func (r *Repository) Sizes(ctx context.Context, field letter.Field, states ...letter.State) (map[string]int64, error) {
	counts, err := r.Counts(ctx, field, states...)
	sizes := make(map[string]int64, len(counts))
	for index, n := range counts {
		sizes[index.Value] += n
	}
	return sizes, err
}

// Estimate returns how many letters a list of the selection would examine. With a key, that may be far fewer.
func (r *Repository) Estimate(ctx context.Context, selection letter.Selection) (letters int64, err error) {
	lay, err := r.layout(ctx)
	if err != nil {
		return 0, err
	}
	selection.Key = nil
	indexes, err := lay.narrowest(ctx, selection)
	if err != nil {
		return 0, err
	}
	for _, index := range indexes {
		counts, err := r.numbers(ctx, countsTable(index), []string{countKey(index)}, plus)
		if err != nil {
			return 0, err
		}
		letters += counts[countKey(index)]
	}
	return letters, nil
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
			n, err := parseCounter(table, value)
			if err != nil {
				return err
			}
			sums[key] += n
		}
		return nil
	})
	return sums, err
}

func plus(a, b int64) int64 { return a + b }

// numbers merges the shards' values for those of the keys that have any.
func (r *Repository) numbers(ctx context.Context, table Table, keys []string, merge func(a, b int64) int64) (map[string]int64, error) {
	lay, err := r.layout(ctx)
	if err != nil || len(keys) == 0 {
		return nil, err
	}
	var mu sync.Mutex
	merged := map[string]int64{}
	err = lay.each(func(s *shard) error {
		values, err := s.driver.Get(ctx, s.number, table, keys)
		if err != nil {
			return driverError("read "+string(table), err)
		}
		mu.Lock()
		defer mu.Unlock()
		seen := map[string]bool{}
		for i, value := range values {
			if value == nil || seen[keys[i]] {
				continue
			}
			n, err := parseCounter(table, string(value))
			if err != nil {
				return err
			}
			if other, found := merged[keys[i]]; found {
				n = merge(n, other)
			}
			merged[keys[i]], seen[keys[i]] = n, true
		}
		return nil
	})
	return merged, err
}

func parseCounter(table Table, value string) (int64, error) {
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%w: a counter in %s: %w", ErrCorrupt, table, err)
	}
	return n, nil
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
	_, err := s.driver.Swap(ctx, s.number, &Swap{Effects: *effects})
	return driverError("write", err)
}

func (s *shard) sizes(ctx context.Context, indexes []letter.Index) ([]int64, error) {
	sizes := make([]int64, len(indexes))
	for i, index := range indexes {
		values, err := s.driver.Get(ctx, s.number, countsTable(index), []string{countKey(index)})
		if err != nil {
			return nil, driverError("read a counter", err)
		}
		// An index without a counter is empty.
		sizes[i], _ = strconv.ParseInt(string(values[0]), 10, 64)
	}
	return sizes, nil
}
