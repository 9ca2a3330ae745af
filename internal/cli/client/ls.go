package client

import (
	"context"
	"fmt"

	"github.com/redrive/redrive/internal/terminal"
	"github.com/redrive/redrive/openapi"
)

type ls struct {
	Selection `embed:""`
	Paging    `embed:""`
	IDs       bool `name:"ids" help:"Write only the ids, one on each line."`
	Remote    `embed:""`
}

func (*ls) Help() string {
	return `Examples:

	redrive ls --topic orders --since 2h
	redrive ls --state all --key order-17
	redrive ls --where 'value.cents > 5000' --limit 0 --ids | redrive drop - --yes`
}

func (c *ls) Run(ctx context.Context, s *session) error {
	var scan *openapi.Scan
	progress := s.Err.Progress()
	found, next, err := gather(ctx, c.Paging, mostPerPage, func(limit *int64, cursor *string) ([]openapi.LetterSummary, *string, error) {
		page, err := read[openapi.LetterPage](s.ListLetters(ctx, c.query(limit, cursor)))
		if before := val(scan); page.Scan != nil {
			scan = page.Scan
			scan.Examined += before.Examined
			scan.Undecoded, scan.Undecided = opt(val(scan.Undecoded)+val(before.Undecoded)), opt(val(scan.Undecided)+val(before.Undecided))
			progress.Show(scan.Examined, val(scan.Of), fmt.Sprintf("searched %s of up to %s", number(scan.Examined), letters(val(scan.Of))), "")
		}
		return page.Letters, page.Next, err
	})
	if progress.End(); err != nil {
		return err
	}
	defer warnOfScan(s.Err, scan)
	return s.present(openapi.LetterPage{Letters: found, Next: next, Scan: scan}, func() {
		rows := make([][]any, len(found))
		for i, l := range found {
			if c.IDs {
				s.Out.Line(l.ID)
			}
			rows[i] = []any{terminal.Bold.Of(l.ID), state(l.State), relative(l.FailedAt), val(l.Origin.Topic), val(l.Origin.Service), brief(l.Key), l.Title}
		}
		if !c.IDs {
			s.list([]string{">ID", "STATE", "FAILED", "TOPIC", "SERVICE", "KEY", "CAUSE"}, rows, next, "No letters match.")
		} else if next != nil {
			s.Err.Line("There are more; --limit 0 gives all of them.")
		}
	})
}

func warnOfScan(out *terminal.Output, scan *openapi.Scan) {
	if n := val(val(scan).Undecoded); n > 0 {
		out.Line(terminal.Yellow.Of("The search left out " + letters(n) + " that could not be decoded."))
	}
	if n := val(val(scan).Undecided); n > 0 {
		out.Line(terminal.Yellow.Of("The expression had no answer for " + letters(n) + ", as happens when a field is missing."))
	}
}
