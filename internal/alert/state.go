package alert

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"time"
)

// An outbox that no process has a channel for is dropped after this long.
const abandonedAfter = 7 * 24 * time.Hour

// state is one note in the store, changed only as a whole.
type state struct {
	EvaluatedAt time.Time         `json:"evaluatedAt"`
	Alerts      map[string]active `json:"alerts,omitempty"`
	Totals      map[string]total  `json:"totals,omitempty"`
	Outboxes    map[string]outbox `json:"outboxes,omitempty"`
}

type active struct {
	subject
	Since      time.Time `json:"since"`
	NotifiedAt time.Time `json:"notifiedAt"`
}

type total struct {
	Total  int64     `json:"total"`
	GrewAt time.Time `json:"grewAt"`
}

// isDue allows for a schedule that runs a little early, and for a clock that was once far ahead.
func (s *state) isDue(every time.Duration, now time.Time) bool {
	return now.Sub(s.EvaluatedAt).Abs() >= every-every/20
}

// update moves each alert on, and puts the notices that follow in the outboxes.
func (s *state) update(findings []finding, h *Handler, storeID string, now time.Time) {
	slices.SortFunc(findings, func(a, b finding) int { return strings.Compare(a.key(), b.key()) })
	for _, f := range findings {
		a, wasFiring := s.Alerts[f.key()]
		if !wasFiring && !f.firing {
			continue
		}
		if !wasFiring {
			a = active{subject: f.subject, Since: now}
		}
		isNews := !wasFiring || !f.firing || now.Sub(a.NotifiedAt) >= h.Rules.Cooldown
		if isNews {
			a.NotifiedAt = now
		}
		digest := sha256.Sum256([]byte(f.key()))
		notice := Notice{
			ID: rand.Text(), Alert: "redrive-" + storeID + "-" + hex.EncodeToString(digest[:8]), Rule: f.Rule, Status: Firing,
			Endpoint: f.Endpoint, Topic: f.Topic, Count: f.count, Summary: f.summary, Link: h.BaseURL + f.path, Since: a.Since, At: now,
		}
		if set(&s.Alerts, f.key(), a); !f.firing {
			notice.Status = Resolved
			delete(s.Alerts, f.key())
		}
		for name, channel := range h.Channels {
			if _, forgets := channel.(Forgetful); isNews || forgets {
				set(&s.Outboxes, name, s.Outboxes[name].with(notice))
			}
		}
	}
	maps.DeleteFunc(s.Outboxes, func(name string, box outbox) bool {
		return h.Channels[name] == nil && now.Sub(box.Notices[len(box.Notices)-1].At) > abandonedAfter
	})
}

func set[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}
