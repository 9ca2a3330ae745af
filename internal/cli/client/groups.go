package client

import (
	"context"
	"fmt"

	"github.com/redrive/redrive/internal/terminal"
	"github.com/redrive/redrive/openapi"
)

const mostGroupsPerPage = 200

type groups struct {
	ID        *string `arg:"" optional:"" help:"One group, to see its trace."`
	Full      bool    `help:"Leave out nothing of that trace."`
	Selection `embed:""`
	Paging    `embed:""`
	Remote    `embed:""`
}

func (*groups) Help() string {
	return `Those with the most letters come first. Examples:

	redrive groups
	redrive groups --service billing --since 1h
	redrive groups 9f2c41d07be35a18`
}

func (c *groups) Run(ctx context.Context, s *session) error {
	if c.ID != nil {
		return c.showOne(ctx, s)
	}
	var partial *openapi.Scan
	found, next, err := gather(ctx, c.Paging, mostGroupsPerPage, func(limit *int64, cursor *string) ([]openapi.Group, *string, error) {
		query := as[openapi.ListGroupsParams](c.query(limit, cursor))
		query.Key = c.Key
		page, err := read[openapi.GroupPage](s.ListGroups(ctx, query))
		partial = page.Partial
		return page.Groups, page.Next, err
	})
	if err != nil {
		return err
	}
	return s.present(openapi.GroupPage{Groups: found, Next: next, Partial: partial}, func() {
		const trendHours, leastWidthForTrend = 12, 110
		rows := make([][]any, len(found))
		headings := []string{"GROUP", ">LETTERS", "LAST 12 H", "LAST SEEN", "TOPIC", "CAUSE"}
		for i, g := range found {
			rows[i] = []any{
				terminal.Cyan.Of(g.ID), terminal.Bold.Of(number(g.Selected)), terminal.Red.Of(sparkline(g.Trend[max(0, len(g.Trend)-trendHours):])),
				relative(g.LastSeen), val(g.Sample.Origin.Topic), g.Title,
			}
		}
		// On a narrow terminal the cause matters most.
		if s.Out.IsTerminal() && s.Out.Width < leastWidthForTrend {
			headings = append(headings[:2], headings[4:]...)
			for i, row := range rows {
				rows[i] = append(row[:2], row[4:]...)
			}
		}
		if s.list(headings, rows, next, "No letters match."); partial != nil {
			s.Err.Line(terminal.Yellow.Of("The time ran out, so only the newest " + letters(partial.Examined) + " were counted."))
		}
	})
}

func (c *groups) showOne(ctx context.Context, s *session) error {
	if c.Selection != (Selection{}) {
		return misuse("give a group's id or a selection, not both")
	}
	g, err := read[openapi.Group](s.GetGroup(ctx, *c.ID))
	if err != nil {
		return err
	}
	sample, err := read[openapi.Letter](s.GetLetter(ctx, g.Sample.ID))
	if err != nil {
		return err
	}
	return s.present(g, func() {
		s.Out.Line(terminal.Bold.Of(g.Title))
		s.Out.Facts("Letters", fmt.Sprintf("%s open, %s replayed, %s dropped", number(g.Open), number(g.Replayed), number(g.Dropped)),
			"First seen", absolute(g.FirstSeen), "Last seen", absolute(g.LastSeen), "Last 24 h", terminal.Red.Of(sparkline(g.Trend)),
			"Replays", fmt.Sprintf("%s, of which %s came back", number(g.Replays), number(g.CameBack)), "Newest", fmt.Sprint("#", sample.ID))
		describeFailure(s.Out, sample.Failure, c.Full)
	})
}
