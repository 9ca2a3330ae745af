package cli

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	goredis "github.com/redis/go-redis/v9"

	"github.com/redrive/redrive/internal/app"
	"github.com/redrive/redrive/internal/check"
	"github.com/redrive/redrive/internal/cli/client"
	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/internal/drivers"
	"github.com/redrive/redrive/internal/terminal"
)

type checkCommand struct {
	config.Flags `embed:""`
	Memory       `embed:""`
	Deep         bool `help:"Also read every letter, and verify the indexes and the counters."`
	Repair       bool `help:"Do that, and rebuild those that are wrong."`
	JSON         bool `help:"Write JSON."`
}

func (*checkCommand) Help() string {
	return `It takes the flags of serve but --demo, and like serve it creates the store if there is none. Examples:

	redrive check --kafka localhost:9092
	redrive check --config redrive.yaml
	redrive check --store redis://localhost:6379 --deep`
}

var verdictMarks = map[check.Verdict]terminal.Text{
	check.Passed: terminal.Green.Of("ok     "), check.Warning: terminal.Yellow.Of("warning"), check.Fault: terminal.Red.Of("FAULT  "),
}

func (c *checkCommand) Run(ctx context.Context, console client.Console) error {
	findings := c.find(ctx)
	if c.JSON {
		console.Out.JSON(map[string]any{"findings": findings})
	} else {
		for _, f := range findings {
			if console.Out.Line(verdictMarks[f.Verdict], "  ", terminal.Bold.Of(f.Part), ": ", f.Detail); f.Mend != "" {
				console.Out.Line("         ", terminal.Dim.Of("To mend it: "), f.Mend)
			}
		}
	}
	if slices.ContainsFunc(findings, func(f check.Finding) bool { return f.Verdict == check.Fault }) {
		return errors.New("the check found a fault")
	}
	return console.Out.Err
}

func (c *checkCommand) find(ctx context.Context) []check.Finding {
	quiet := slog.New(slog.DiscardHandler)
	goredis.SetLogger(redisLogger{quiet})
	cfg, err := c.Load()
	if err == nil {
		_, err = config.NewLogger(cfg.Log, nil)
	}
	if err != nil {
		return check.BadConfig(err)
	}
	options := drivers.All(quiet)
	options.LeaveStoreUntried = true
	built, err := app.New(ctx, &cfg, options)
	if err != nil {
		return check.BadConfig(err)
	}
	defer built.Close()
	switch findings := check.All(ctx, &cfg, built); {
	case c.Repair:
		return append(findings, check.Repair(ctx, built.Store)...)
	case c.Deep:
		return append(findings, check.Deep(ctx, built.Store)...)
	default:
		return findings
	}
}
