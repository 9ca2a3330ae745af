package client

import (
	"context"

	"github.com/redrive/redrive/internal/terminal"
	"github.com/redrive/redrive/openapi"
)

type stats struct {
	Remote `embed:""`
}

func (*stats) Help() string {
	return `Examples:

	redrive stats
	redrive stats --json | jq .open`
}

func (*stats) Run(ctx context.Context, s *session) error {
	all, err := read[openapi.Stats](s.GetStats(ctx))
	if err != nil {
		return err
	}
	return s.present(all, func() {
		day := func(trend []int64) string {
			var total int64
			for _, n := range trend {
				total += n
			}
			return sparkline(trend) + "  " + number(total) + " in 24 hours"
		}
		s.Out.Facts("Open", terminal.Bold.Of(number(all.Open)), "Replaying", number(all.Replaying), "Replayed", number(all.Replayed), "Dropped", number(all.Dropped),
			"Purged", after("", opt(all.Purged)), "Oldest open", relative(val(all.OldestOpen)), "Failures", day(all.Failures), "Replays", day(all.Replays),
			"Poisoned", terminal.Red.Of(after("", opt(all.Poisoned))))
		if all.StoreFull {
			s.Out.Line(terminal.Red.Of("The store is nearly full, so intake has stopped."))
		}
		for _, e := range all.Endpoints {
			if e.Error != nil {
				s.Out.Line(terminal.Red.Of("Endpoint " + e.Name + " is down: " + *e.Error))
			}
		}
		rows := make([][]any, len(all.Sources))
		for i, source := range all.Sources {
			health := terminal.Green.Of("ok")
			if problem := joined("; ", val(source.Problem), after("offsets that expired unread: ", opt(source.Expired))); problem != "" {
				health = terminal.Red.Of(problem)
			}
			rows[i] = []any{topicOn(source.Endpoint, source.Topic), number(source.Open), number(source.Lag), health}
		}
		s.Out.Line()
		s.list([]string{"SOURCE", ">OPEN", ">LAG", "HEALTH"}, rows, nil, "No dead-letter topic is being read.")
	})
}
