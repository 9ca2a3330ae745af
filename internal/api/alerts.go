package api

import (
	"context"
	"net/http"
	"time"

	"github.com/redrive/redrive/internal/alert"
	"github.com/redrive/redrive/internal/auth"
)

const alertsTag = "Alerts"

// Subject is what an alert is about.
type Subject struct {
	Rule     string `json:"rule,omitempty"     minLength:"1" maxLength:"64"`
	Endpoint string `json:"endpoint,omitempty" minLength:"1" maxLength:"1024"`
	Topic    string `json:"topic,omitempty"    minLength:"1" maxLength:"1024" doc:"A dead-letter topic."`
	Group    string `json:"group,omitempty"    minLength:"1" maxLength:"64"`
}

// FiringAlert is a problem that was there at the last evaluation.
type FiringAlert struct {
	ID string `json:"id" doc:"The same as \"alert\" in its notices."`
	Subject
	Count          int64     `json:"count"`
	Summary        string    `json:"summary"`
	Link           string    `json:"link"`
	Since          time.Time `json:"since"`
	Escalated      bool      `json:"escalated,omitempty"`
	AcknowledgedBy string    `json:"acknowledgedBy,omitempty"`
	AcknowledgedAt time.Time `json:"acknowledgedAt,omitzero"`
	MutedUntil     time.Time `json:"mutedUntil,omitzero"`
}

// Muting matches the alerts that have all of its parts.
type Muting struct {
	Alert string `json:"alert,omitempty" minLength:"1" maxLength:"64" doc:"One alert's id."`
	Subject
	Reason
}

// NewMute asks for a mute. It takes for or until.
type NewMute struct {
	Muting
	For   *Duration `json:"for,omitempty"`
	Until time.Time `json:"until,omitzero"`
}

// Mute keeps alerts quiet for a time.
type Mute struct {
	ID string `json:"id"`
	Muting
	Until time.Time `json:"until"`
	By    string    `json:"by,omitempty"`
}

// Alerts is what fires, and what is muted.
type Alerts struct {
	Alerts      []FiringAlert `json:"alerts" nullable:"false"`
	Mutes       []Mute        `json:"mutes"  nullable:"false"`
	EvaluatedAt time.Time     `json:"evaluatedAt,omitzero"`
}

// NamePath is the part of a path that names a group, an alert, a mute or a rule.
type NamePath struct {
	ID string `path:"id" maxLength:"64"`
}

func alertOf(s *alert.Standing) FiringAlert {
	return FiringAlert{s.ID, Subject(s.Subject), s.Count, s.Summary, s.Link, s.Since, s.Escalated, s.AcknowledgedBy, s.AcknowledgedAt, s.MutedUntil}
}

func muteOf(m *alert.Mute) Mute {
	return Mute{m.ID, Muting{m.Alert, Subject(m.Subject), Reason{m.Reason}}, m.Until, m.By}
}

func (a *API) addAlerts() {
	register(a, auth.Viewer, operation(alertsTag, "listAlerts", "GET /v1/alerts", "List what fires, and what is muted", "The newest first."),
		func(ctx context.Context, _ *struct{}) (*answer[Alerts], error) {
			overview, err := a.Alerts.Overview(ctx)
			out := Alerts{Alerts: []FiringAlert{}, Mutes: []Mute{}, EvaluatedAt: overview.EvaluatedAt}
			for _, standing := range overview.Alerts {
				out.Alerts = append(out.Alerts, alertOf(&standing))
			}
			for _, m := range overview.Mutes {
				out.Mutes = append(out.Mutes, muteOf(&m))
			}
			return &answer[Alerts]{out}, err
		})

	acknowledge := operation(alertsTag, "acknowledgeAlert", "POST /v1/alerts/{id}/acknowledge", "Acknowledge an alert",
		"Stops its repeats and its escalation, until it clears.", http.StatusNotFound)
	acknowledge.MaxBodyBytes = maxActionBytes
	register(a, auth.Operator, acknowledge, func(ctx context.Context, in *struct {
		NamePath
		Body *Reason
	},
	) (*answer[FiringAlert], error) {
		standing, err := a.Alerts.Acknowledge(ctx, in.ID, callerName(ctx), orZero(in.Body).Reason)
		return &answer[FiringAlert]{alertOf(&standing)}, err
	})

	mute := operation(alertsTag, "createMute", "POST /v1/mutes", "Mute alerts", "Also those that start later. One that still fires when the mute ends is sent then.")
	mute.DefaultStatus, mute.MaxBodyBytes = http.StatusCreated, maxActionBytes
	register(a, auth.Operator, mute, a.createMute)

	register(a, auth.Operator, operation(alertsTag, "deleteMute", "DELETE /v1/mutes/{id}", "End a mute early", "", http.StatusNotFound),
		func(ctx context.Context, in *NamePath) (*struct{}, error) {
			return nil, a.Alerts.Unmute(ctx, in.ID, callerName(ctx))
		})
}

func (a *API) createMute(ctx context.Context, in *answer[NewMute]) (*answer[Mute], error) {
	body := in.Body
	if (body.For == nil) == body.Until.IsZero() {
		return nil, invalid("body", `a mute must end; give either "for" or "until"`)
	}
	if body.For != nil {
		body.Until = time.Now().Add(time.Duration(*body.For)).Truncate(time.Millisecond)
	}
	m := &alert.Mute{Alert: body.Alert, Subject: alert.Subject(body.Subject), Until: body.Until.UTC(), By: callerName(ctx), Reason: body.Reason.Reason}
	err := a.Alerts.Mute(ctx, m)
	return &answer[Mute]{muteOf(m)}, err
}
