// Package glob matches names of topics and services against patterns.
package glob

import (
	"regexp"
	"strings"
)

// Set is some patterns, in which * stands for any text. Letter case is ignored.
// The zero Set matches nothing.
type Set struct {
	expression *regexp.Regexp
}

// New compiles patterns.
func New(patterns ...string) Set {
	if len(patterns) == 0 {
		return Set{}
	}
	alternatives := make([]string, len(patterns))
	for i, pattern := range patterns {
		alternatives[i] = strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "?")), `\*`, ".*")
	}
	return Set{regexp.MustCompile("(?is)^(?:" + strings.Join(alternatives, "|") + ")$")}
}

// Matches reports whether any pattern matches the whole name.
func (s Set) Matches(name string) bool { return s.expression != nil && s.expression.MatchString(name) }

// IsEmpty reports whether there are no patterns.
func (s Set) IsEmpty() bool { return s.expression == nil }
