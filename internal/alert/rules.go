package alert

import (
	"fmt"
	"maps"
	"net/url"
	"time"

	"github.com/redrive/redrive/internal/list"
)

// The rules.
const (
	RuleOpenLetters = "open-letters"
	RuleStoreFull   = "store-full"
	RulePoisoned    = "poisoned"
	RuleExpired     = "expired"
)

// finding is what a rule says about one subject.
type finding struct {
	subject
	firing  bool
	count   int64
	summary string
	path    string
}

type subject struct {
	Rule     string `json:"rule"`
	Endpoint string `json:"endpoint,omitempty"`
	Topic    string `json:"topic,omitempty"`
}

func (s subject) key() string { return s.Rule + "/" + s.Endpoint + "/" + s.Topic }

// findings covers every subject that fires, or did at the last evaluation and can be judged now.
func (h *Handler) findings(stats list.Stats, s *state, now time.Time) []finding {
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
			subject: subject{Rule: RuleOpenLetters, Topic: topic}, firing: count > h.Rules.Threshold, count: count,
			summary: fmt.Sprintf("%s has %s; the threshold is %d", topic, counted(count, "open dead letter"), h.Rules.Threshold),
			path:    "/v1/letters?source=" + url.QueryEscape(topic),
		})
	}

	full := finding{subject: subject{Rule: RuleStoreFull}, firing: stats.StoreFull, summary: "The store has room again", path: statsPath}
	if full.firing {
		full.summary = "The store is nearly full: intake has stopped and pushes are refused"
	}
	found = append(found, full, h.growth(s, subject{Rule: RulePoisoned}, stats.Poisoned, now,
		"Redrive could not handle %s; look in its poison topic", "record"))
	for _, endpoint := range stats.Endpoints {
		for _, source := range endpoint.Sources {
			found = append(found, h.growth(s, subject{RuleExpired, endpoint.Name, source.Topic}, source.Expired, now,
				"The broker deleted %s of "+source.Topic+" unread", "offset"))
		}
	}
	return found
}

const statsPath = "/v1/stats"

// growth judges a total that only grows. It fires until the total has stood still for one cooldown.
func (h *Handler) growth(s *state, about subject, total int64, now time.Time, summary, noun string) finding {
	seen := s.Totals[about.key()]
	if total != seen.Total {
		if total > seen.Total {
			seen.GrewAt = now
		}
		seen.Total = total
		set(&s.Totals, about.key(), seen)
	}
	f := finding{subject: about, firing: now.Sub(seen.GrewAt) < h.Rules.Cooldown, count: total, path: statsPath}
	if f.summary = fmt.Sprintf(summary, counted(total, noun)); !f.firing {
		f.summary = "No more since " + seen.GrewAt.Format(time.RFC3339) + ". " + f.summary
	}
	return f
}

func counted(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
