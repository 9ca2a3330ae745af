package consumer

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"
)

// Backoff says how often a message is tried again, and after how long.
type Backoff struct {
	// Retries is the most attempts after the first.
	Retries int
	// Delay comes before the first retry.
	Delay time.Duration
	// Multiplier makes each delay longer than the last. Zero keeps it constant.
	Multiplier float64
	// MaxDelay, if set, caps the delay.
	MaxDelay time.Duration
	// Jitter, from 0 to 1, varies each delay by up to that share either way.
	Jitter float64
	// Deadline, if set, allows no retry that would start later than this after the first failure.
	Deadline time.Duration
}

// A delay that has grown past this would soon overflow.
const longestDelay = 365 * 24 * time.Hour

func (b *Backoff) check(name string) error {
	switch {
	case b == nil:
		return nil
	case b.Retries < 0 || b.Delay < 0 || b.MaxDelay < 0 || b.Deadline < 0:
		return fmt.Errorf("consumer: %s has a negative setting", name)
	case b.Retries == 0 && *b != Backoff{}:
		return fmt.Errorf("consumer: %s.Retries is zero, so its other settings would do nothing", name)
	case b.Multiplier != 0 && b.Multiplier < 1:
		return fmt.Errorf("consumer: %s.Multiplier must be at least 1", name)
	case b.Jitter < 0 || b.Jitter > 1:
		return fmt.Errorf("consumer: %s.Jitter must be from 0 to 1", name)
	default:
		return nil
	}
}

// next returns the delay that follows so many retries, and whether there is to be another.
func (b *Backoff) next(retries int, firstFailure time.Time) (delay time.Duration, again bool) {
	if b == nil || retries >= b.Retries {
		return 0, false
	}
	limit := float64(longestDelay)
	if b.MaxDelay > 0 {
		limit = min(limit, float64(b.MaxDelay))
	}
	grown := min(float64(b.Delay)*min(math.Pow(max(b.Multiplier, 1), float64(retries)), limit), limit)
	delay = time.Duration(min(grown*(1+b.Jitter*(2*rand.Float64()-1)), limit)) //nolint:gosec // Only to spread retries out.
	return delay, b.Deadline == 0 || time.Since(firstFailure)+delay <= b.Deadline
}
