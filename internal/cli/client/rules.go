package client

import (
	"context"
	"fmt"

	"github.com/redrive/redrive/internal/terminal"
	"github.com/redrive/redrive/openapi"
)

type rules struct {
	Name   *string `arg:"" optional:"" help:"One rule, to see what it would do now."`
	Remote `embed:""`
}

func (*rules) Help() string {
	return `Examples:

	redrive rules
	redrive rules timeouts`
}

func (c *rules) Run(ctx context.Context, s *session) error {
	if c.Name != nil {
		return c.preview(ctx, s)
	}
	all, err := read[openapi.Rules](s.ListRules(ctx))
	if err != nil {
		return err
	}
	return s.present(all, func() {
		rows := make([][]any, len(all.Rules))
		for i, r := range all.Rules {
			rows[i] = []any{r.Name, r.Enabled, r.Attempts, number(r.Spent) + " of " + number(r.PerHour), string(raw(r.Select)), terminal.Red.Of(val(r.Problem))}
		}
		s.list([]string{"RULE", "ENABLED", ">ATTEMPTS", "THIS HOUR", "SELECTS", "PROBLEM"}, rows, nil, "The config has no rules.")
	})
}

func verdicts(p *openapi.RulePreview) []*openapi.Sampled {
	return []*openapi.Sampled{&p.Due, &p.Waiting, &p.Exhausted, &p.Older, &p.Blocked}
}

func (c *rules) preview(ctx context.Context, s *session) error {
	all, err := read[openapi.RulePreview](s.PreviewRule(ctx, *c.Name, nil))
	for err == nil && all.Next != nil {
		var page openapi.RulePreview
		page, err = read[openapi.RulePreview](s.PreviewRule(ctx, *c.Name, &openapi.PreviewRuleParams{Cursor: all.Next}))
		for i, sampled := range verdicts(&page) {
			verdicts(&all)[i].Count += sampled.Count
		}
		all.Next, all.Scan.Examined = page.Next, all.Scan.Examined+page.Scan.Examined
	}
	if err != nil {
		return err
	}
	return s.present(all, func() {
		var facts []any
		for i, label := range []string{"Would go now", "Waiting", "Left to a person", "Older than the rule", "Cannot go"} {
			facts = append(facts, label, joined(" ", number(verdicts(&all)[i].Count), examples(val(verdicts(&all)[i].Examples))))
		}
		s.Out.Facts(facts...)
	})
}

func examples(ids []int64) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = fmt.Sprint("#", id)
	}
	if len(ids) == 0 {
		return ""
	}
	return "(" + joined(", ", names...) + ")"
}
