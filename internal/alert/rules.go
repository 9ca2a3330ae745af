package alert

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/list"
)

// The rules.
const (
	RuleOpenLetters  = "open-letters"
	RuleNewGroup     = "new-group"
	RuleRegression   = "regression"
	RuleSpike        = "spike"
	RuleOldestLetter = "oldest-letter"
	RuleStalled      = "stalled"
	RuleStoreFull    = "store-full"
	RulePoisoned     = "poisoned"
	RuleExpired      = "expired"
)

var groupRules = []string{RuleNewGroup, RuleRegression, RuleSpike}

// BuiltinRules lists them all.
var BuiltinRules = slices.Concat([]string{RuleOpenLetters}, groupRules, []string{RuleOldestLetter, RuleStalled, RuleStoreFull, RulePoisoned, RuleExpired})

// Rules say when to alert.
type Rules struct {
	// Every is the time between evaluations.
	Every time.Duration
	// Cooldown is the time between notices of an alert that goes on firing.
	Cooldown time.Duration
	// Off names the built-in rules that do not apply.
	Off []string

	// Threshold is the most open letters that a source may have.
	Threshold int64
	// MaxAge is how long ago the oldest open letter may have failed.
	MaxAge time.Duration
	// StalledAfter is how long a source may stand still while it is behind.
	StalledAfter time.Duration
	// A spike is at least SpikeLetters in an hour, and SpikeFactor times as many as in a usual one.
	SpikeLetters, SpikeFactor int64

	Custom     []CustomRule
	Escalation Escalation
}

// Escalation keeps some channels for the alerts that nobody has acknowledged after a time.
type Escalation struct {
	After time.Duration
	To    []string
}

// Subject is what an alert is about.
type Subject struct {
	Rule     string `json:"rule"`
	Endpoint string `json:"endpoint,omitempty"`
	Topic    string `json:"topic,omitempty"`
	Group    string `json:"group,omitempty"`
}

func (s Subject) key() string {
	return strings.Join([]string{s.Rule, s.Endpoint, s.Topic, s.Group}, "/")
}

func (s Subject) id(storeID string) string {
	digest := sha256.Sum256([]byte(s.key()))
	return "redrive-" + storeID + "-" + hex.EncodeToString(digest[:8])
}

// isToldOnce is true of what is news, and not a state that someone must end.
func (s Subject) isToldOnce() bool { return slices.Contains(groupRules, s.Rule) }

// finding is what a rule says about one subject.
type finding struct {
	Subject
	firing  bool
	count   int64
	summary string
	path    string
}

const overviewPath = "/"

// judgeStats has the rules that need only the counts and the survey.
func (h *Handler) judgeStats(stats *list.Stats, s *state, now time.Time) []finding {
	var found []finding
	open := map[string]int64{}
	for _, a := range s.Alerts {
		if a.Rule == RuleOpenLetters {
			open[a.Topic] = 0
		}
	}
	maps.Copy(open, stats.OpenBySource)
	for topic, count := range open {
		found = append(found, finding{
			Subject: Subject{Rule: RuleOpenLetters, Topic: topic}, firing: count > h.Rules.Threshold, count: count,
			summary: fmt.Sprintf("%s has %s; the threshold is %d", topic, counted(count, "open dead letter"), h.Rules.Threshold),
			path:    "/#/letters?source=" + url.QueryEscape(topic),
		})
	}
	if limit := now.Add(-h.Rules.MaxAge); stats.OldestOpen != nil && stats.OldestOpen.Time().Before(limit) {
		found = append(found, finding{
			Subject: Subject{Rule: RuleOldestLetter}, firing: true, count: stats.ByState[letter.Open],
			summary: fmt.Sprintf("The oldest open letter failed at %s, more than %v ago", stats.OldestOpen.Time().Format(time.RFC3339), h.Rules.MaxAge),
			path:    "/#/letters?until=" + limit.Format(time.RFC3339),
		})
	}

	full := finding{Subject: Subject{Rule: RuleStoreFull}, firing: stats.StoreFull, summary: "The store has room again", path: overviewPath}
	if full.firing {
		full.summary = "The store is nearly full: intake has stopped and pushes are refused"
	}
	found = append(found, full, h.growth(s, Subject{Rule: RulePoisoned}, stats.Poisoned, now,
		"Redrive could not handle %s; look in its poison topic", "record"))
	for _, endpoint := range stats.Endpoints {
		found = append(found, h.stalls(&endpoint, s)...)
		for _, source := range endpoint.Sources {
			found = append(found, h.growth(s, Subject{Rule: RuleExpired, Endpoint: endpoint.Name, Topic: source.Topic}, source.Expired, now,
				"The broker deleted %s of "+source.Topic+" unread", "offset"))
		}
	}
	return found
}

// stalls goes by the time of the survey, so that a stop of Redrive itself is not taken for one.
func (h *Handler) stalls(endpoint *list.EndpointSurvey, s *state) (found []finding) {
	add := func(topic string, since letter.Instant, lag int64, summary string) {
		about := Subject{Rule: RuleStalled, Endpoint: endpoint.Name, Topic: topic}
		if since != 0 && endpoint.At >= since.Add(h.Rules.StalledAfter) && (endpoint.Error == "" || topic == "" || s.isFiring(about)) {
			found = append(found, finding{about, true, lag, summary + " since " + since.Time().Format(time.RFC3339), overviewPath})
		}
	}
	add("", endpoint.DownSince, 0, "Endpoint "+endpoint.Name+" has not answered")
	for _, source := range endpoint.Sources {
		why := cmp.Or(source.Problem, counted(source.Lag, "record")+" waiting")
		add(source.Topic, source.StalledSince, source.Lag, fmt.Sprintf("Intake from %s (%s) has stood still", source.Topic, why))
	}
	return found
}

// growth judges a total that only grows. It fires until the total has stood still for one cooldown.
func (h *Handler) growth(s *state, about Subject, total int64, now time.Time, summary, noun string) finding {
	seen := s.Totals[about.key()]
	if total != seen.Total {
		if total > seen.Total {
			seen.GrewAt = now
		}
		seen.Total = total
		set(&s.Totals, about.key(), seen)
	}
	f := finding{Subject: about, firing: now.Sub(seen.GrewAt) < h.Rules.Cooldown, count: total, path: overviewPath}
	if f.summary = fmt.Sprintf(summary, counted(total, noun)); !f.firing {
		f.summary = "No more since " + seen.GrewAt.Format(time.RFC3339) + ". " + f.summary
	}
	return f
}

func counted(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return humanize.Comma(n) + " " + noun + "s"
}
