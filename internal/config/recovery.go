package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/recovery"
	"github.com/redrive/redrive/internal/retry"
)

// RecoveryRule replays the open letters of a selection by itself.
type RecoveryRule struct {
	Name string `yaml:"name"`
	// Enabled is true if it is not set. A rule that is not enabled can still be previewed.
	Enabled *bool      `yaml:"enabled"`
	Select  *Selection `yaml:"select"`
	// IncludeOlder also takes the letters that failed before the rule existed.
	IncludeOlder bool `yaml:"includeOlder"`

	// Delay is a minute if it is not set, Multiplier 2, MaxDelay an hour, Attempts 3 and PerHour 1,000.
	Delay      time.Duration `yaml:"delay"`
	Multiplier float64       `yaml:"multiplier"`
	MaxDelay   time.Duration `yaml:"maxDelay"`
	Attempts   *int64        `yaml:"attempts"`
	PerHour    *int64        `yaml:"perHour"`

	// Destinations are the patterns that it may send to: a topic, endpoint/topic, or a callback.
	Destinations List `yaml:"destinations"`
	// To takes the place of the origin and the routes.
	To Destination `yaml:"to"`
}

const maxRuleAttempts = 100

var ruleName = regexp.MustCompile(`^\w[\w.-]{0,63}$`)

func checkRuleName(name string, taken []string) error {
	switch {
	case !ruleName.MatchString(name):
		return errors.New(`it needs a "name" of up to 64 letters, digits, dots, hyphens and underscores`)
	case slices.Contains(taken, name):
		return fmt.Errorf("another rule is named %s", name)
	default:
		return nil
	}
}

// RecoveryRules returns the rules, checked against the endpoints that exist.
func RecoveryRules(c *Config, targets map[string]queue.Target) (rules []*recovery.Rule, err error) {
	var names []string
	for i, settings := range c.Recovery {
		rule, err := settings.build(targets)
		if err := errors.Join(checkRuleName(settings.Name, names), err); err != nil {
			return nil, fmt.Errorf("recovery: rule %d: %w", i+1, err)
		}
		rules, names = append(rules, rule), append(names, rule.Name)
	}
	return rules, nil
}

func (r *RecoveryRule) build(targets map[string]queue.Target) (*recovery.Rule, error) {
	matcher, err := r.Select.compile()
	if err = errors.Join(err, r.To.check(targets)); err != nil {
		return nil, err
	}
	delay := cmp.Or(r.Delay, time.Minute)
	rule := &recovery.Rule{
		Name: r.Name, Enabled: *cmp.Or(r.Enabled, new(true)), Select: matcher, IncludeOlder: r.IncludeOlder,
		Delay: delay, Multiplier: cmp.Or(r.Multiplier, 2), MaxDelay: cmp.Or(r.MaxDelay, max(delay, time.Hour)),
		Attempts: int(*cmp.Or(r.Attempts, new(int64(3)))), PerHour: *cmp.Or(r.PerHour, new(int64(1000))),
	}
	patterns := r.Destinations
	if r.To != (Destination{}) {
		rule.To, patterns = new(retry.Destination(r.To)), firstList(patterns, List{"*"})
	}
	for _, pattern := range patterns {
		rule.Destinations = append(rule.Destinations, recovery.ParseDestination(pattern))
	}
	switch {
	case matcher.States()[0] != letter.Open || len(matcher.States()) > 1:
		return nil, errors.New("a rule replays open letters only, so its selection takes no other state")
	case len(patterns) == 0:
		return nil, errors.New(`name where it may send, in "destinations" or "to"`)
	case rule.Delay < 0 || rule.MaxDelay < rule.Delay || !(rule.Multiplier >= 1):
		return nil, errors.New("delay must be positive, maxDelay no shorter, and multiplier 1 or more")
	case rule.Attempts < 1 || rule.Attempts > maxRuleAttempts || rule.PerHour < 1:
		return nil, fmt.Errorf("attempts must be from 1 to %d, and perHour 1 or more; enabled: false turns a rule off", maxRuleAttempts)
	default:
		return rule, nil
	}
}
