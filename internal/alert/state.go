package alert

import (
	"crypto/rand"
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
	Alerts      map[string]Alert  `json:"alerts,omitempty"`
	Totals      map[string]total  `json:"totals,omitempty"`
	Scans       map[string]scan   `json:"scans,omitempty"`
	Mutes       []Mute            `json:"mutes,omitempty"`
	Outboxes    map[string]outbox `json:"outboxes,omitempty"`
}

// Alert is a problem that was there at the last evaluation.
type Alert struct {
	Subject
	ID      string    `json:"id"`
	Count   int64     `json:"count"`
	Summary string    `json:"summary"`
	Link    string    `json:"link"`
	Since   time.Time `json:"since"`
	// ToldAt is the time of its first notice, and RepeatedAt that of its last. A mute can leave them zero.
	ToldAt     time.Time `json:"toldAt,omitzero"`
	RepeatedAt time.Time `json:"repeatedAt,omitzero"`

	Escalated      bool      `json:"escalated,omitempty"`
	AcknowledgedBy string    `json:"acknowledgedBy,omitempty"`
	AcknowledgedAt time.Time `json:"acknowledgedAt,omitzero"`
}

type total struct {
	Total  int64     `json:"total"`
	GrewAt time.Time `json:"grewAt"`
}

// isDue allows for a schedule that runs a little early, and for a clock that was once far ahead.
func (s *state) isDue(every time.Duration, now time.Time) bool {
	return now.Sub(s.EvaluatedAt).Abs() >= every-every/20
}

func (s *state) isFiring(about Subject) bool {
	_, firing := s.Alerts[about.key()]
	return firing
}

// update moves each alert on, and puts the notices that follow in the outboxes. An alert that no finding is about has cleared.
func (s *state) update(findings []finding, h *Handler, storeID string, now time.Time) {
	s.dropEndedMutes(now)
	all := map[string]finding{}
	for key, a := range s.Alerts {
		all[key] = finding{Subject: a.Subject, count: a.Count, summary: a.Summary, path: strings.TrimPrefix(a.Link, h.BaseURL)}
	}
	for _, f := range findings {
		if !slices.Contains(h.Rules.Off, f.Rule) && (f.firing || s.isFiring(f.Subject)) {
			all[f.key()] = f
		}
	}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		f := all[key]
		a, wasFiring := s.Alerts[key]
		if !wasFiring {
			a = Alert{Subject: f.Subject, ID: f.id(storeID), Since: now}
		}
		if a.Count, a.Summary, a.Link = f.count, f.summary, h.BaseURL+f.path; f.firing {
			set(&s.Alerts, key, s.fire(a, f.isToldOnce(), h, now))
		} else {
			delete(s.Alerts, key)
			s.notify(a, Resolved, h, now, func(string) bool { return true })
		}
	}
	maps.DeleteFunc(s.Outboxes, func(name string, box outbox) bool {
		return h.Channels[name] == nil && now.Sub(box.Notices[len(box.Notices)-1].At) > abandonedAfter
	})
}

func (s *state) fire(a Alert, toldOnce bool, h *Handler, now time.Time) Alert {
	if s.mutedUntil(&a).After(now) {
		return a
	}
	isHeeded, escalation := !a.AcknowledgedAt.IsZero(), h.Rules.Escalation
	isNews := !isHeeded && (a.ToldAt.IsZero() || !toldOnce && now.Sub(a.RepeatedAt) >= h.Rules.Cooldown)
	if isNews && a.ToldAt.IsZero() {
		a.ToldAt = now
	}
	if isNews {
		a.RepeatedAt = now
	}
	// As in isDue, an evaluation may come a little early.
	escalates := len(escalation.To) > 0 && !a.Escalated && !isHeeded && now.Sub(a.ToldAt) >= escalation.After-h.Rules.Every/20
	a.Escalated = a.Escalated || escalates
	s.notify(a, Firing, h, now, func(name string) bool {
		_, forgets := h.Channels[name].(Forgetful)
		return isNews || forgets || escalates && slices.Contains(escalation.To, name)
	})
	return a
}

// notify tells no channel that an alert has cleared unless it heard that it fired.
func (s *state) notify(a Alert, status Status, h *Handler, now time.Time, isOwed func(channel string) bool) {
	notice := Notice{
		ID: rand.Text(), Alert: a.ID, Subject: a.Subject, Status: status, Count: a.Count, Summary: a.Summary, Link: a.Link,
		Escalated: a.Escalated, Since: a.Since, At: now,
	}
	for name := range h.Channels {
		if !a.ToldAt.IsZero() && isOwed(name) && (a.Escalated || !slices.Contains(h.Rules.Escalation.To, name)) {
			set(&s.Outboxes, name, s.Outboxes[name].with(notice))
		}
	}
}

func set[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}
