package store

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/redrive/redrive/internal/letter"
)

// Group is what the counters say of one group.
type Group struct {
	ID      string
	ByState map[letter.State]int64
	// Letters counts all that have ever been in it. It is zero for a group that there has never been.
	Letters int64
	// Returns counts the dead letters that its replays led to, joined or linked.
	Replays, Returns    int64
	FirstSeen, LastSeen letter.Instant
}

// Groups returns a group for each id.
func (r *Repository) Groups(ctx context.Context, ids []string) ([]Group, error) {
	keysOf := func(fields ...string) (keys []string) {
		for _, id := range ids {
			for _, field := range fields {
				keys = append(keys, id+field)
			}
		}
		return keys
	}
	sums, err := r.numbers(ctx, groupsTable, keysOf(groupLetters, groupReplays, groupReturns), plus)
	if err != nil {
		return nil, err
	}
	times, err := r.numbers(ctx, groupsTable, keysOf(groupFirstSeen, groupLastSeen), func(a, b int64) int64 { return max(a, b) })
	if err != nil {
		return nil, err
	}
	groups := make([]Group, len(ids))
	for i, id := range ids {
		groups[i] = Group{
			ID: id, ByState: map[letter.State]int64{}, Letters: sums[id+groupLetters], Replays: sums[id+groupReplays], Returns: sums[id+groupReturns],
			FirstSeen: letter.Instant(-times[id+groupFirstSeen]), LastSeen: letter.Instant(times[id+groupLastSeen]),
		}
	}
	for _, state := range letter.States {
		keys := make([]string, len(ids))
		for i, id := range ids {
			keys[i] = countKey(letter.Index{State: state, Value: id})
		}
		counts, err := r.numbers(ctx, countsTable(letter.Index{State: state, Field: letter.ByGroup}), keys, plus)
		if err != nil {
			return nil, err
		}
		for i, key := range keys {
			groups[i].ByState[state] = counts[key]
		}
	}
	return groups, nil
}

// PastLetters counts the letters that have ever been in each of some groups.
func (r *Repository) PastLetters(ctx context.Context, ids []string) (map[string]int64, error) {
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = id + groupLetters
	}
	sums, err := r.numbers(ctx, groupsTable, keys, plus)
	letters := make(map[string]int64, len(sums))
	for key, n := range sums {
		letters[strings.TrimSuffix(key, groupLetters)] = n
	}
	return letters, err
}

// TrendHours is the length of a trend.
const TrendHours = 24

// Trend counts by the hour, oldest first.
type Trend [TrendHours]int64

// Trends returns each series up to the hour of an instant. A group's id names the series of its failures.
func (r *Repository) Trends(ctx context.Context, until letter.Instant, series ...string) ([]Trend, error) {
	first, keys := HourOf(until)-TrendHours+1, map[Table][]string{}
	for _, name := range series {
		for hour := first; hour < first+TrendHours; hour++ {
			table := trendsTable.On(hour.Start())
			keys[table] = append(keys[table], trendKey(name, hour))
		}
	}
	counts := map[string]int64{}
	for table, keys := range keys {
		found, err := r.numbers(ctx, table, keys, plus)
		if err != nil {
			return nil, err
		}
		maps.Copy(counts, found)
	}
	trends := make([]Trend, len(series))
	for i, name := range series {
		for j := range Hour(TrendHours) {
			trends[i][j] = counts[trendKey(name, first+j)]
		}
	}
	return trends, nil
}

// Returns counts the dead letters that each job's replays have led to, joined or linked.
func (r *Repository) Returns(ctx context.Context, jobs ...letter.Job) ([]int64, error) {
	keys := make([]string, len(jobs))
	for i, job := range jobs {
		keys[i] = jobKey(job)
	}
	counts, err := r.numbers(ctx, returnsTable, keys, plus)
	returns := make([]int64, len(jobs))
	for i, key := range keys {
		returns[i] = counts[key]
	}
	return returns, err
}

// OldestOpen returns when the oldest open letter failed, or nil if there is none. Where letters were not
// stored in the order in which they failed, it may be up to an hour late.
func (r *Repository) OldestOpen(ctx context.Context) (*letter.Instant, error) {
	first, err := r.List(ctx, Query{Limit: 1, OldestFirst: true})
	if err != nil || len(first.Letters) == 0 {
		return nil, err
	}
	oldest := first.Letters[0].FailedAt
	days, err := r.sum(ctx, openDaysTable)
	if err != nil || len(days) == 0 {
		return &oldest, err
	}
	keys := make([]string, hoursPerDay)
	for i, day := 0, earliest(days); i < hoursPerDay; i++ {
		keys[i] = (day + Hour(i)).key()
	}
	hours, err := r.numbers(ctx, openHoursTable, keys, plus)
	if len(hours) > 0 {
		oldest = min(oldest, (earliest(hours)+1).Start()-1)
	}
	return &oldest, err
}

func earliest(counts map[string]int64) Hour {
	var hours []Hour
	for key := range counts {
		hour, _ := strconv.ParseInt(key, 10, 64)
		hours = append(hours, Hour(hour))
	}
	return slices.Min(hours)
}
