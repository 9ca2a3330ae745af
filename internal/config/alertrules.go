package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redrive/redrive/internal/alert"
)

// Spike is so many failures of one group in an hour (100 if it is not set), and so many times as
// many as in its usual hour (10).
type Spike struct {
	Letters int64 `yaml:"letters"`
	Factor  int64 `yaml:"factor"`
}

// AlertRule fires while a selection has more letters than its threshold.
type AlertRule struct {
	Name   string     `yaml:"name"`
	Select *Selection `yaml:"select"`
	// Within, if it is set, counts only the letters that failed so recently.
	Within    time.Duration `yaml:"within"`
	Threshold int64         `yaml:"threshold"`
}

// Escalation keeps the channels in To for alerts that nobody has acknowledged After a time (15 minutes if it is not set).
type Escalation struct {
	After time.Duration `yaml:"after"`
	To    List          `yaml:"to"`
}

func (a *Alerts) rules() (alert.Rules, error) {
	rules := alert.Rules{
		Every: cmp.Or(a.Every, 5*time.Minute), Cooldown: cmp.Or(a.Cooldown, time.Hour), Off: a.Off,
		Threshold: *cmp.Or(a.Threshold, new(int64(10))), MaxAge: cmp.Or(a.MaxAge, 7*24*time.Hour), StalledAfter: cmp.Or(a.StalledAfter, 5*time.Minute),
		SpikeLetters: cmp.Or(a.Spike.Letters, 100), SpikeFactor: cmp.Or(a.Spike.Factor, 10),
		Escalation: alert.Escalation{After: cmp.Or(a.Escalate.After, 15*time.Minute), To: a.Escalate.To},
	}
	if min(a.Every, a.Cooldown, a.MaxAge, a.StalledAfter, a.Escalate.After) < 0 || min(rules.Threshold, a.Spike.Letters, a.Spike.Factor) < 0 {
		return rules, errors.New("a time or a threshold cannot be negative")
	}
	if a.Escalate.After != 0 && len(a.Escalate.To) == 0 {
		return rules, errors.New(`escalate needs "to", with the names of channels`)
	}
	for _, name := range a.Off {
		if !slices.Contains(alert.BuiltinRules, name) {
			return rules, fmt.Errorf("off: %q is not one of %s", name, strings.Join(alert.BuiltinRules, ", "))
		}
	}
	names := slices.Clone(alert.BuiltinRules)
	for i, r := range a.Rules {
		matcher, err := r.Select.compile()
		if err == nil && (r.Within < 0 || r.Threshold < 0 || r.Within > 0 && matcher.Since != nil) {
			err = errors.New("within and threshold cannot be negative, and within takes the place of since")
		}
		if err := errors.Join(checkRuleName(r.Name, names), err); err != nil {
			return rules, fmt.Errorf("rule %d: %w", i+1, err)
		}
		rules.Custom, names = append(rules.Custom, alert.CustomRule{Name: r.Name, Select: matcher, Within: r.Within, Threshold: r.Threshold}), append(names, r.Name)
	}
	return rules, nil
}
