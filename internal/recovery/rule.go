// Package recovery replays letters by rule, a bounded number of times, and then leaves them to a person.
package recovery

import (
	"cmp"
	"math"
	"slices"
	"strings"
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
	Destinations []Destination
}

// Destination matches topics, on any endpoint if Endpoint is empty.
type Destination struct {
	Endpoint, Name glob.Set
}

// ParseDestination takes a pattern for a topic, for endpoint/topic, or for an endpoint that has no topics.
func ParseDestination(pattern string) Destination {
	if endpoint, topic, hasBoth := strings.Cut(pattern, "/"); hasBoth {
		return Destination{glob.New(endpoint), glob.New(topic)}
	}
	return Destination{Name: glob.New(pattern)}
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

// allows takes an endpoint that has no topics by its name alone.
func (r *Rule) allows(endpoint, topic string) bool {
	return slices.ContainsFunc(r.Destinations, func(d Destination) bool {
		if d.Endpoint.IsEmpty() {
			return d.Name.Matches(cmp.Or(topic, endpoint))
		}
		return d.Endpoint.Matches(endpoint) && d.Name.Matches(topic)
	})
}
