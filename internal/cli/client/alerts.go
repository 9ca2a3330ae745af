package client

import (
	"context"

	"github.com/redrive/redrive/internal/terminal"
	"github.com/redrive/redrive/openapi"
)

type alerts struct {
	List   listAlerts  `cmd:"" default:"1" help:"List what fires, and what is muted."`
	Ack    acknowledge `cmd:"" help:"Stop an alert's repeats and its escalation, until it clears."`
	Mute   mute        `cmd:"" help:"Keep alerts quiet for a time."`
	Unmute unmute      `cmd:"" help:"End a mute early."`
	Remote `embed:""`
}

func (*alerts) Help() string {
	return `Examples:

	redrive alerts
	redrive alerts mute --group 9f2c41d07be35a18 --for 8h --reason 'fixed in the morning'`
}

type listAlerts struct{}

func (*listAlerts) Run(ctx context.Context, s *session) error {
	all, err := read[openapi.Alerts](s.ListAlerts(ctx))
	if err != nil {
		return err
	}
	return s.present(all, func() {
		if len(all.Alerts) == 0 {
			s.Err.Line("No alert is firing.")
		}
		for _, a := range all.Alerts {
			s.Out.Line(terminal.Bold.Of(a.Summary))
			s.Out.Line("  ", terminal.Cyan.Of(a.ID), "  ", joined(", ", val(a.Rule), "began "+relative(a.Since),
				after("acknowledged by ", a.AcknowledgedBy), after("muted until ", opt(absolute(val(a.MutedUntil))))))
		}
		var mutes [][]any
		for _, m := range all.Mutes {
			about := joined(", ", after("alert ", m.Alert), after("rule ", m.Rule), after("endpoint ", m.Endpoint), after("topic ", m.Topic), after("group ", m.Group))
			mutes = append(mutes, []any{terminal.Cyan.Of(m.ID), about, relative(m.Until), val(m.By), val(m.Reason)})
		}
		if mutes != nil {
			s.Out.Line()
			s.Out.Table([]string{"MUTE", "OF", "ENDS", "WHO", "WHY"}, mutes)
		}
	})
}

// Why is the flag that every change has.
type Why struct {
	Reason *string `short:"m" placeholder:"TEXT" help:"Why, for the history and the audit log."`
}

type acknowledge struct {
	ID  string `arg:"" help:"The alert."`
	Why `embed:""`
}

func (c *acknowledge) Run(ctx context.Context, s *session) error {
	alert, err := read[openapi.FiringAlert](s.AcknowledgeAlert(ctx, c.ID, openapi.Reason{Reason: c.Reason}))
	if err != nil {
		return err
	}
	return s.present(alert, func() { s.Out.Line("Acknowledged: ", alert.Summary) })
}

type mute struct {
	Alert    *string `arg:"" optional:"" help:"One alert."`
	Rule     *string `help:"Those of a rule, such as spike."`
	Topic    *string `help:"Those about a dead-letter topic."`
	Group    *string `help:"Those about a group."`
	Endpoint *string `help:"Those about an endpoint."`
	For      length  `default:"1h" placeholder:"TIME" help:"How long (default 1h)."`
	Why      `embed:""`
}

func (c *mute) Run(ctx context.Context, s *session) error {
	made, err := read[openapi.Mute](s.CreateMute(ctx, openapi.NewMute{
		Alert: c.Alert, Rule: c.Rule, Topic: c.Topic, Group: c.Group, Endpoint: c.Endpoint, For: raw(c.For), Reason: c.Reason,
	}))
	if err != nil {
		return err
	}
	return s.present(made, func() {
		s.Out.Line("Muted until ", absolute(made.Until), ". To end it: redrive alerts unmute ", made.ID)
	})
}

type unmute struct {
	ID string `arg:"" help:"The mute."`
}

func (c *unmute) Run(ctx context.Context, s *session) error {
	response, err := s.DeleteMute(ctx, c.ID)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return s.present(struct{}{}, func() { s.Out.Line("The mute has ended.") })
}
