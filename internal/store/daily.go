package store

import (
	"context"
	"strconv"
	"time"

	"github.com/redrive/redrive/internal/letter"
)

// Daily is a table whose entries matter only today and tomorrow. It is a ring of tables, one for each day,
// so that old entries go without being looked for. An entry must tell its own age, in case one stays for a round.
type Daily string

const daysInRing = 4

// On returns the table for an instant's day.
func (d Daily) On(at letter.Instant) Table {
	return Table(string(d) + "-" + strconv.Itoa(int(HourOf(at)/hoursPerDay%daysInRing)))
}

// ClearOldDays clears the day before yesterday in the trends and in the tables. Tomorrow is left for clocks that are ahead.
func (r *Repository) ClearOldDays(ctx context.Context, now letter.Instant, tables ...Daily) error {
	lay, err := r.layout(ctx)
	if err != nil {
		return err
	}
	var effects Effects
	for _, table := range append(tables, trendsTable) {
		effects.Clears = append(effects.Clears, table.On(now.Add(-2*hoursPerDay*time.Hour)))
	}
	return lay.each(func(s *shard) error { return s.apply(ctx, &effects) })
}
