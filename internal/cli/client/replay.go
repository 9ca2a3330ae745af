package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/redrive/redrive/openapi"
)

const (
	mostWithoutCanary = 100
	defaultCanary     = 10
)

type replay struct {
	To         *string `group:"Sending" placeholder:"TOPIC" help:"Send there, in place of the origin or its route."`
	ToEndpoint *string `group:"Sending" placeholder:"NAME" help:"Send to this broker or callback of the config."`
	Force      bool    `group:"Sending" help:"Also what was replayed before, and to a compacted topic."`

	Canary          *int64   `group:"Canary" placeholder:"N" help:"Send so many, wait, and widen while they do not come back (default 10 for more than 100 letters). 0 is none."`
	CanaryWait      *length  `group:"Canary" placeholder:"TIME" help:"The wait after each step (default 1m)."`
	CanaryTolerance *float64 `group:"Canary" placeholder:"SHARE" help:"The share that may come back (default 0.1)."`

	Patch        *string  `group:"Repair" placeholder:"JSON" help:"A merge patch or a JSON Patch of the value, or @FILE."`
	ValueFile    *string  `group:"Repair" placeholder:"FILE" help:"Send this file's bytes as the value. For one letter only."`
	SetKey       *string  `group:"Repair" placeholder:"KEY"`
	RemoveKey    bool     `group:"Repair"`
	SetHeader    []string `group:"Repair" sep:"none" placeholder:"NAME=VALUE"`
	RemoveHeader []string `group:"Repair" sep:"none" placeholder:"NAME"`

	Bulk `embed:""`
}

func (*replay) Help() string {
	return `A repair, or more than one letter, is shown first. Ctrl-C pauses the job. Examples:

	redrive replay 42
	redrive replay --group 9f2c41d07be35a18 --dry-run
	redrive replay --topic orders --since 2h --rate 200 --canary 20
	redrive replay --group 9f2c41d07be35a18 --patch '{"currency": "EUR"}'`
}

func (c *replay) Run(ctx context.Context, s *session) error {
	job, err := c.newJob(s, openapi.NewJobActionReplay)
	if err != nil {
		return err
	}
	how, err := c.sending(s)
	if err != nil {
		return err
	}
	wantsCanary := c.CanaryWait != nil || c.CanaryTolerance != nil
	switch {
	case c.isOne() && val(c.Canary) == 0 && !wantsCanary:
		return c.replayOne(ctx, s, (*job.Ids)[0], how)
	case how.Value != nil:
		return misuse("--value-file is for one letter; --patch changes many")
	case c.Canary == nil && !wantsCanary:
		if wantsCanary, err = c.isLarge(ctx, s, job); err != nil {
			return err
		}
	}
	if job.Canary, job.CanaryTolerance = c.Canary, c.CanaryTolerance; c.Canary == nil && wantsCanary {
		job.Canary = new(int64(defaultCanary))
	}
	if c.CanaryWait != nil {
		job.CanaryWait = raw(*c.CanaryWait)
	}
	job.To, job.Force, job.Patch, job.Key, job.RemoveKey = how.To, how.Force, how.Patch, how.Key, how.RemoveKey
	job.SetHeaders, job.RemoveHeaders = how.SetHeaders, how.RemoveHeaders
	return c.run(ctx, s, job)
}

// isLarge has to guess before the job is planned. A search that has not ended counts as large.
func (c *replay) isLarge(ctx context.Context, s *session, job *openapi.NewJob) (bool, error) {
	if job.Ids != nil {
		return len(*job.Ids) > mostWithoutCanary, nil
	}
	page, err := read[openapi.LetterPage](s.ListLetters(ctx, c.query(new(int64(mostWithoutCanary+1)), nil)))
	return len(page.Letters) > mostWithoutCanary || page.Next != nil, err
}

func (c *replay) sending(s *session) (how openapi.Replay, err error) {
	how = openapi.Replay{Reason: c.Reason, Force: opt(c.Force), Key: rawKey(c.SetKey), RemoveKey: opt(c.RemoveKey)}
	if c.To != nil && *c.To == "" || c.ToEndpoint != nil && *c.ToEndpoint == "" {
		return how, misuse("--to and --to-endpoint cannot be empty")
	}
	if to := (openapi.Place{Endpoint: c.ToEndpoint, Topic: c.To}); to != (openapi.Place{}) {
		how.To = raw(to)
	}
	if len(c.RemoveHeader) > 0 {
		how.RemoveHeaders = &c.RemoveHeader
	}
	if c.Patch != nil {
		if how.Patch, err = readPatch(s, *c.Patch); err != nil {
			return how, err
		}
	}
	if c.ValueFile != nil {
		value, err := s.readFile(*c.ValueFile, asBytes)
		if how.Value = encoded(value); err != nil {
			return how, err
		}
	}
	how.SetHeaders, err = headersOf(c.SetHeader)
	return how, err
}

func readPatch(s *session, given string) (patch json.RawMessage, err error) {
	patch = []byte(given)
	if path, isFile := strings.CutPrefix(given, "@"); isFile {
		if patch, err = s.readFile(path, asText); err != nil {
			return nil, err
		}
	}
	_, err = jsontext.AppendFormat(nil, patch)
	if mistake, isSyntax := errors.AsType[*jsontext.SyntacticError](err); isSyntax {
		line := 1 + strings.Count(string(patch[:min(int(mistake.ByteOffset), len(patch))]), "\n")
		return nil, exitError{fmt.Errorf("the patch is not JSON, at line %d: %w", line, mistake.Err), ExitUsage}
	}
	// The API takes null for no patch.
	if kind := jsontext.Value(patch).Kind(); err != nil || kind != '{' && kind != '[' {
		return nil, misuse("a patch is a JSON object or array")
	}
	return patch, nil
}

func (c *replay) replayOne(ctx context.Context, s *session, id int64, how openapi.Replay) error {
	isRepair := how.Patch != nil || how.Value != nil || how.Key != nil || how.RemoveKey != nil || how.SetHeaders != nil || how.RemoveHeaders != nil
	if isRepair || c.DryRun {
		preview, err := read[openapi.ReplayPreview](s.PreviewLetterWithBody(ctx, id, jsonType, bodyOf(how)))
		if err != nil {
			return err
		}
		if preview.Destination == nil {
			return fmt.Errorf("#%d cannot go: %s", id, val(preview.CannotGo))
		}
		describeDestination(s.forPeople(), preview.Destination)
		if describeDiff(s.forPeople(), &preview.Diff); c.DryRun {
			return s.present(preview, func() { s.Out.Line("Nothing was changed.") })
		}
		if err := c.confirm(ctx, s, fmt.Sprintf("Replay #%d?", id)); err != nil {
			return err
		}
	}
	return s.presentChange(read[openapi.Letter](s.ReplayLetterWithBody(ctx, id, jsonType, bodyOf(how))))
}
