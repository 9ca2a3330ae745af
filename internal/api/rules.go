package api

import (
	"context"
	"net/http"
	"time"

	"github.com/redrive/redrive/internal/auth"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/list"
	"github.com/redrive/redrive/internal/recovery"
)

// Rule is a rule of automatic recovery, from the config.
type Rule struct {
	Name     string     `json:"name"`
	Enabled  bool       `json:"enabled"`
	Select   *Selection `json:"select"`
	Attempts int        `json:"attempts"`
	PerHour  int64      `json:"perHour"`
	Spent    int64      `json:"spent"             doc:"Its replays in the last hour."`
	Since    time.Time  `json:"since,omitzero"    doc:"When it began."`
	Problem  string     `json:"problem,omitempty" doc:"Why its last pass failed."`
}

// Rules lists them all.
type Rules struct {
	Rules []Rule `json:"rules" nullable:"false"`
}

// Sampled counts letters, and names the newest few.
type Sampled struct {
	Count    int64       `json:"count"`
	Examples []letter.ID `json:"examples,omitempty"`
}

// RulePreview is what a rule would do now with the open letters that it selects.
type RulePreview struct {
	Rule      Rule    `json:"rule"`
	Due       Sampled `json:"due"       doc:"It would replay them, as its budget allows."`
	Waiting   Sampled `json:"waiting"   doc:"Their delay has not passed."`
	Exhausted Sampled `json:"exhausted" doc:"They have had their attempts, and are left to a person."`
	Older     Sampled `json:"older"     doc:"They failed before the rule began."`
	Blocked   Sampled `json:"blocked"   doc:"They would go somewhere that the rule does not name, or cannot go."`
	Scan      *Scan   `json:"scan"`
	Next      string  `json:"next,omitempty" doc:"Set when the time ran out. The next page counts the letters that follow."`
}

func ruleOf(s recovery.Status) Rule {
	return Rule{s.Name, s.Enabled, selectionOf(&s.Select.Selection), s.Attempts, s.PerHour, s.Spent, timeOf(s.Since), s.Problem}
}

func (a *API) addRules() {
	const tag = "Automatic recovery"
	register(a, auth.Viewer, operation(tag, "listRules", "GET /v1/rules", "List the rules", ""), func(ctx context.Context, _ *struct{}) (*answer[Rules], error) {
		out := Rules{[]Rule{}}
		for _, rule := range a.Recovery.Rules {
			status, err := a.Recovery.Status(ctx, rule)
			if err != nil {
				return nil, err
			}
			out.Rules = append(out.Rules, ruleOf(status))
		}
		return &answer[Rules]{out}, nil
	})

	register(a, auth.Viewer, operation(tag, "previewRule", "GET /v1/rules/{id}/preview", "Preview a rule",
		"Changes nothing. A rule that is not enabled is judged as if it began now.", http.StatusNotFound),
		func(ctx context.Context, in *struct {
			NamePath
			Cursor string `query:"cursor"`
		},
		) (*answer[RulePreview], error) {
			p, err := a.Recovery.Preview(ctx, in.ID, in.Cursor, time.Now().Add(list.ScanTime))
			if err != nil {
				return nil, err
			}
			of := func(v recovery.Verdict) Sampled { return Sampled{p.Counts[v], p.Examples[v]} }
			scan, err := a.scanOf(ctx, p.Select, p.Progress)
			return &answer[RulePreview]{RulePreview{
				ruleOf(p.Status), of(recovery.Due), of(recovery.Waiting), of(recovery.Exhausted), of(recovery.Older), of(recovery.Blocked), scan, p.Next,
			}}, err
		})
}
