package alert

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

const (
	// maxMute keeps a mute from being for ever.
	maxMute  = 90 * 24 * time.Hour
	maxMutes = 500
)

var (
	// ErrNotFound means that no such alert fires, or no such mute holds.
	ErrNotFound = errors.New("not found")
	// ErrBadMute means that a mute cannot be made.
	ErrBadMute = errors.New("the mute is not valid")
)

// Mute keeps the alerts that match all of its parts quiet for a time. It also holds for those that start later.
type Mute struct {
	ID    string `json:"id"`
	Alert string `json:"alert,omitempty"`
	Subject
	Until  time.Time `json:"until"`
	By     string    `json:"by,omitempty"`
	Reason string    `json:"reason,omitempty"`
}

func (m *Mute) matches(a *Alert) bool {
	allows := func(wanted, actual string) bool { return wanted == "" || wanted == actual }
	return allows(m.Alert, a.ID) && allows(m.Rule, a.Rule) && allows(m.Endpoint, a.Endpoint) && allows(m.Topic, a.Topic) && allows(m.Group, a.Group)
}

func (m *Mute) describe() string {
	return strings.Join(strings.Fields(strings.Join([]string{m.Alert, m.Rule, m.Endpoint, m.Topic, m.Group, "until", m.Until.Format(time.RFC3339)}, " ")), " ")
}

func (s *state) mutedUntil(a *Alert) (until time.Time) {
	for _, m := range s.Mutes {
		if m.matches(a) && m.Until.After(until) {
			until = m.Until
		}
	}
	return until
}

// Standing is an alert that fires. MutedUntil is zero unless it is muted.
type Standing struct {
	Alert
	MutedUntil time.Time
}

// Overview is what fires, the newest first, and what is muted.
type Overview struct {
	EvaluatedAt time.Time
	Alerts      []Standing
	Mutes       []Mute
}

// Overview changes nothing.
func (h *Handler) Overview(ctx context.Context) (Overview, error) {
	s, err := store.Document[state](ctx, h.Store, store.Notes, stateNote)
	s.dropEndedMutes(time.Now())
	o := Overview{EvaluatedAt: s.EvaluatedAt, Mutes: s.Mutes}
	for _, a := range slices.SortedFunc(maps.Values(s.Alerts), func(a, b Alert) int { return cmp.Or(b.Since.Compare(a.Since), strings.Compare(a.key(), b.key())) }) {
		o.Alerts = append(o.Alerts, Standing{a, s.mutedUntil(&a)})
	}
	return o, err
}

func (s *state) dropEndedMutes(now time.Time) {
	s.Mutes = slices.DeleteFunc(s.Mutes, func(m Mute) bool { return !now.Before(m.Until) })
}

// respond changes the state for a person, with an audit entry whose detail change returns.
func (h *Handler) respond(ctx context.Context, what, by, reason string, change func(s *state, now time.Time) (detail string, err error)) error {
	_, err := store.Edit(ctx, h.Store, store.Notes, stateNote, func(s *state, w *store.Writes) error {
		now := time.Now().UTC()
		s.dropEndedMutes(now)
		detail, err := change(s, now)
		w.Audit(&store.AuditEntry{At: letter.At(now), By: by, Action: what, Reason: reason, Detail: detail})
		return err
	})
	return err
}

// Acknowledge stops an alert's repeats and its escalation, until it clears.
func (h *Handler) Acknowledge(ctx context.Context, id, by, reason string) (standing Standing, err error) {
	err = h.respond(ctx, "acknowledge", by, reason, func(s *state, now time.Time) (string, error) {
		for key, a := range s.Alerts {
			if a.ID != id {
				continue
			}
			if standing = (Standing{a, s.mutedUntil(&a)}); !a.AcknowledgedAt.IsZero() {
				return "", store.ErrUnchanged
			}
			standing.AcknowledgedBy, standing.AcknowledgedAt = by, now
			s.Alerts[key] = standing.Alert
			return a.Rule + " " + id, nil
		}
		return "", fmt.Errorf("%w: the alert %s is not firing", ErrNotFound, id)
	})
	return standing, err
}

// Mute gives the mute its id.
func (h *Handler) Mute(ctx context.Context, m *Mute) error {
	isRule := slices.Contains(BuiltinRules, m.Rule) || slices.ContainsFunc(h.Rules.Custom, func(r CustomRule) bool { return r.Name == m.Rule })
	switch length := time.Until(m.Until); {
	case m.Alert == "" && m.Subject == Subject{}:
		return fmt.Errorf("%w: name an alert, a rule, an endpoint, a topic or a group", ErrBadMute)
	case m.Rule != "" && !isRule:
		return fmt.Errorf("%w: there is no rule %q; the built-in ones are %s", ErrBadMute, m.Rule, strings.Join(BuiltinRules, ", "))
	case length <= 0 || length > maxMute:
		return fmt.Errorf("%w: it must end in the future, and within 90 days", ErrBadMute)
	}
	m.ID = strings.ToLower(rand.Text()[:12])
	return h.respond(ctx, "mute", m.By, m.Reason, func(s *state, _ time.Time) (string, error) {
		if slices.ContainsFunc(s.Mutes, func(other Mute) bool { return other.ID == m.ID }) {
			return "", store.ErrUnchanged
		}
		if len(s.Mutes) >= maxMutes {
			return "", fmt.Errorf("%w: there are %d already", ErrBadMute, maxMutes)
		}
		s.Mutes = append(s.Mutes, *m)
		return m.describe(), nil
	})
}

// Unmute ends a mute early.
func (h *Handler) Unmute(ctx context.Context, id, by string) error {
	return h.respond(ctx, "unmute", by, "", func(s *state, _ time.Time) (string, error) {
		i := slices.IndexFunc(s.Mutes, func(m Mute) bool { return m.ID == id })
		if i < 0 {
			return "", fmt.Errorf("%w: no mute has the id %s", ErrNotFound, id)
		}
		detail := s.Mutes[i].describe()
		s.Mutes = slices.Delete(s.Mutes, i, i+1)
		return detail, nil
	})
}
