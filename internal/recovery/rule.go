// Package recovery replays letters by rule, a bounded number of times, and then leaves them to a person.
package recovery

import (
	"math"
	"time"

	"github.com/redrive/redrive/internal/glob"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/search"
)

// Rule says which open letters to replay, and when.
type Rule struct {
	Name    string
	Enabled bool
	Select  *search.Matcher
	// IncludeOlder also takes the letters that failed before the rule existed.
	IncludeOlder bool

	// Delay comes before the first attempt. Each later one waits Multiplier times as long, up to MaxDelay.
	Delay, MaxDelay time.Duration
	Multiplier      float64
	Attempts        int
	PerHour         int64

	// To overrides the origin and the routes. Wherever a letter would go must be among Destinations.
	To           *retry.Destination
	Destinations glob.Set
}

// Verdict is what a rule would do with a letter now.
type Verdict string

// The verdicts.
const (
	Due       Verdict = "due"
	Waiting   Verdict = "waiting"
	Exhausted Verdict = "exhausted"
	Older     Verdict = "older"
	Blocked   Verdict = "blocked"
)

// judge goes by a letter's history. The rule has existed since a time.
func (r *Rule) judge(l *letter.Letter, tries int, since, now letter.Instant) Verdict {
	delay := min(float64(r.Delay)*math.Pow(r.Multiplier, float64(tries)), float64(r.MaxDelay))
	switch {
	case !r.IncludeOlder && l.FailedAt < since:
		return Older
	case tries >= r.Attempts:
		return Exhausted
	case now < l.UpdatedAt().Add(time.Duration(delay)):
		return Waiting
	default:
		return Due
	}
}

// allows takes an endpoint's name for a destination that has no topics.
func (r *Rule) allows(to letter.Place) bool {
	return r.Destinations.Matches(to.Topic) || r.Destinations.Matches(to.Endpoint+"/"+to.Topic) || r.Destinations.Matches(to.Endpoint)
}
