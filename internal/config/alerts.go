package config

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/redrive/redrive/internal/alert"
	"github.com/redrive/redrive/internal/alert/channel"
	"github.com/redrive/redrive/internal/post"
)

// Alerts say when to tell people, and how. They are on unless Enabled is false, and always go to the log.
type Alerts struct {
	Enabled *bool `yaml:"enabled"`
	// Every is the time between evaluations: 5 minutes if it is not set.
	Every time.Duration `yaml:"every"`
	// Threshold is the most open letters that a source may have: 10 if it is not set.
	Threshold *int64 `yaml:"threshold"`
	// Cooldown is the time between notices of an alert that goes on firing: an hour if it is not set.
	Cooldown time.Duration `yaml:"cooldown"`
	// MaxAge is how long ago the oldest open letter may have failed: 7 days if it is not set.
	MaxAge time.Duration `yaml:"maxAge"`
	// StalledAfter is how long a source may stand still while it is behind: 5 minutes if it is not set.
	StalledAfter time.Duration `yaml:"stalledAfter"`
	Spike        Spike         `yaml:"spike"`
	// Off names the built-in rules that do not apply.
	Off   List        `yaml:"off"`
	Rules []AlertRule `yaml:"rules"`

	Channels []Channel  `yaml:"channels"`
	Escalate Escalation `yaml:"escalate"`
}

// Channel is somewhere that alerts go.
type Channel struct {
	// Type is webhook, slack, pagerduty, alertmanager or email.
	Type string `yaml:"type"`
	// Name tells channels of one type apart.
	Name    string            `yaml:"name"`
	URL     string            `yaml:"url"`
	Headers map[string]string `yaml:"headers"`
	// Secret signs a webhook's bodies.
	Secret string `yaml:"secret"`
	// RoutingKey is PagerDuty's integration key.
	RoutingKey string `yaml:"routingKey"`
	// Severity is for PagerDuty and Alertmanager: warning if it is not set.
	Severity string `yaml:"severity"`

	// The rest are for email. Host is host:port; TLS is starttls, tls or none.
	Host     string `yaml:"host"`
	User     string `yaml:"user"`
	Password string `yaml:"password"`
	TLS      string `yaml:"tls"`
	From     string `yaml:"from"`
	To       List   `yaml:"to"`
}

// BuildAlerts returns the rules and the channels.
func BuildAlerts(a Alerts, log *slog.Logger) (alert.Rules, map[string]alert.Channel, error) {
	rules, err := a.rules()
	if err != nil {
		return rules, nil, fmt.Errorf("alerts: %w", err)
	}
	channels := map[string]alert.Channel{"log": channel.Log{Logger: log}}
	for i, c := range a.Channels {
		c.Type = strings.ToLower(c.Type)
		if c.Type == "log" {
			continue
		}
		name := cmp.Or(c.Name, c.Type)
		if channels[name] != nil {
			return rules, nil, fmt.Errorf(`alerts: two channels are named %s; give each a "name"`, name)
		}
		if channels[name], err = c.build(rules); err != nil {
			return rules, nil, fmt.Errorf("alerts: channel %d: %w", i+1, err)
		}
	}
	for _, name := range rules.Escalation.To {
		if channels[name] == nil {
			return rules, nil, fmt.Errorf("alerts: escalate: no channel has the name or the type %q", name)
		}
	}
	return rules, channels, nil
}

func (c Channel) build(rules alert.Rules) (alert.Channel, error) {
	severity := cmp.Or(c.Severity, "warning")
	switch c.Type {
	case "webhook":
		receiver, err := post.NewReceiver(c.URL, c.Secret, c.Headers)
		return channel.Webhook{Receiver: receiver}, err
	case "slack":
		receiver, err := post.NewReceiver(c.URL, "", c.Headers)
		return channel.Slack{Receiver: receiver}, err
	case "alertmanager":
		base := strings.TrimSuffix(strings.TrimSuffix(c.URL, "/"), channel.AlertmanagerPath)
		receiver, err := post.NewReceiver(base+channel.AlertmanagerPath, "", c.Headers)
		return channel.Alertmanager{Receiver: receiver, Severity: severity, Every: rules.Every}, err
	case "pagerduty":
		if c.RoutingKey == "" || !slices.Contains([]string{"critical", "error", "warning", "info"}, severity) {
			return nil, errors.New(`pagerduty needs a "routingKey", and a severity of critical, error, warning or info`)
		}
		receiver, err := post.NewReceiver(cmp.Or(c.URL, channel.PagerDutyURL), "", c.Headers)
		return channel.PagerDuty{Receiver: receiver, RoutingKey: strings.TrimSpace(c.RoutingKey), Severity: severity}, err
	case "email":
		email := channel.Email{Host: c.Host, User: c.User, Password: c.Password, TLS: c.TLS, From: c.From, To: c.To}
		return email, email.Check()
	default:
		return nil, fmt.Errorf("type %q is not one of webhook, slack, pagerduty, alertmanager and email", c.Type)
	}
}
