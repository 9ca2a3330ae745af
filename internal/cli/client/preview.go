package client

import (
	"fmt"
	"strings"

	"github.com/redrive/redrive/internal/terminal"
	"github.com/redrive/redrive/openapi"
)

// forPeople keeps standard output for the JSON, where that is wanted.
func (s *session) forPeople() *terminal.Output {
	if s.asJSON {
		return s.Err
	}
	return s.Out
}

func describePreview(out *terminal.Output, job *openapi.Job) {
	preview := val(job.Preview)
	out.Line(terminal.Bold.Of(fmt.Sprintf("Job %d: %s %s", job.ID, job.Action, letters(job.Total))))
	if job.Select != nil {
		out.Line("  Those that match ", string(raw(job.Select)), after(", such as ", opt(strings.Trim(examples(preview.Samples), "()"))))
	}
	for _, to := range preview.Destinations {
		describeDestination(out, &to)
	}
	for _, o := range preview.CannotGo {
		out.Line(terminal.Yellow.Of(fmt.Sprintf("  %s cannot go: %s %s", letters(o.Count), o.Reason, examples(o.Examples))))
	}
	if c := job.Canary; c != nil {
		out.Line(fmt.Sprintf("  A canary of %s goes first, and widens every %s unless more than %.0f%% come back.", number(c.Size), strings.Trim(string(c.Wait), `"`), 100*c.Tolerance))
	}
	if job.Action == openapi.JobActionPurge {
		out.Line(terminal.Red.Of("  A purge deletes them for good."))
	}
	warnOfScan(out, preview.Scan)
	// The others are much the same, and would push the rest off the screen.
	if diffs := val(preview.Diffs); len(diffs) > 0 {
		describeDiff(out, &diffs[0])
	}
}

func describeDestination(out *terminal.Output, to *openapi.Prospect) {
	out.Line("  ", letters(to.Count), " to ", terminal.Cyan.Of(topicOn(to.Endpoint, val(to.Topic))), after(", which is also read by ", opt(strings.Join(val(to.OtherGroups), ", "))))
	for _, warning := range val(to.Warnings) {
		out.Line(terminal.Yellow.Of("    Warning: " + warning))
	}
}

var diffStyles = map[string]terminal.Style{"+": terminal.Green, "-": terminal.Red, "@": terminal.Dim}

func describeDiff(out *terminal.Output, diff *openapi.Diff) {
	for i, part := range []*string{diff.Key, diff.Value, diff.Headers} {
		if part != nil {
			out.Line(fmt.Sprintf("  The %s of #%d:", []string{"key", "value", "headers"}[i], diff.ID))
			out.Block((*part)[max(0, strings.Index(*part, "@@")):], func(_ int, line string) terminal.Style { return diffStyles[line[:min(1, len(line))]] })
		}
	}
}
