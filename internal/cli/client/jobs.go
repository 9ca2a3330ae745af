package client

import (
	"context"
	"fmt"

	"github.com/alecthomas/kong"

	"github.com/redrive/redrive/internal/terminal"
	"github.com/redrive/redrive/openapi"
)

type jobs struct {
	List    listJobs   `cmd:"" default:"withargs" aliases:"show,ls" help:"List the jobs, or show one."`
	Watch   watchJob   `cmd:"" help:"Follow a job until it ends or pauses."`
	Letters jobLetters `cmd:"" help:"List what a job did with each letter."`
	Start   startJob   `cmd:"" help:"Start a job that is planned."`
	Pause   stopJob    `cmd:"" help:"Pause a job after the batch in flight."`
	Resume  startJob   `cmd:"" help:"Resume a job. A canary starts again from its first step."`
	Cancel  stopJob    `cmd:"" help:"End a job for good. Nothing is undone."`
	Remote  `embed:""`
}

func (*jobs) Help() string {
	return `Examples:

	redrive jobs
	redrive jobs 7
	redrive jobs pause 7 --reason 'billing is slow'
	redrive jobs letters 7 --outcome failed`
}

type listJobs struct {
	ID     *id `arg:"" optional:"" help:"One job, to see its preview."`
	Paging `embed:""`
}

func (c *listJobs) Run(ctx context.Context, s *session) error {
	if c.ID != nil {
		return c.showOne(ctx, s)
	}
	found, next, err := gather(ctx, c.Paging, mostPerPage, func(limit *int64, cursor *string) ([]openapi.Job, *string, error) {
		page, err := read[openapi.JobPage](s.ListJobs(ctx, &openapi.ListJobsParams{Limit: limit, Cursor: cursor}))
		return page.Jobs, page.Next, err
	})
	if err != nil {
		return err
	}
	return s.present(openapi.JobPage{Jobs: found, Next: next}, func() {
		rows := make([][]any, len(found))
		for i, job := range found {
			rows[i] = []any{terminal.Bold.Of(job.ID), job.Action, state(job.State), counts(&job), relative(job.CreatedAt), val(job.By), joined("; ", val(job.Reason), val(job.Why))}
		}
		s.list([]string{">JOB", "ACTION", "STATE", "LETTERS", "PLANNED", "WHO", "WHY"}, rows, next, "There are no jobs yet.")
	})
}

func (c *listJobs) showOne(ctx context.Context, s *session) error {
	job, err := read[openapi.Job](s.GetJob(ctx, int64(*c.ID)))
	if err != nil {
		return err
	}
	return s.present(job, func() {
		describePreview(s.Out, &job)
		s.Out.Line()
		s.Out.Facts("State", state(job.State), "Why", val(job.Why), "Waiting for", val(job.Waiting), "Letters", counts(&job),
			"Patch", string(job.Patch), "Rate", after("", job.Rate), "Reason", val(job.Reason), "Planned", joined(" ", absolute(job.CreatedAt), after("by ", job.By)),
			"Started", absolute(val(job.StartedAt)), "Ended", absolute(val(job.EndedAt)))
	})
}

// OneJob names a job.
type OneJob struct {
	ID id `arg:"" help:"The job."`
}

type watchJob struct {
	OneJob `embed:""`
}

func (c *watchJob) Run(ctx context.Context, s *session) error {
	job, err := read[openapi.Job](s.GetJob(ctx, int64(c.ID)))
	if err == nil {
		job, err = s.await(ctx, job, openapi.JobStatePlanning, openapi.JobStateRunning)
	}
	if err != nil {
		return err
	}
	return s.conclude(&job)
}

type startJob struct {
	OneJob `embed:""`
	Why    `embed:""`
	Detach bool `help:"Do not wait for it."`
}

func (c *startJob) Run(ctx context.Context, k *kong.Context, s *session) error {
	return s.start(ctx, k.Selected().Name, int64(c.ID), c.Reason, c.Detach)
}

type stopJob struct {
	OneJob `embed:""`
	Why    `embed:""`
}

func (c *stopJob) Run(ctx context.Context, k *kong.Context, s *session) error {
	job, err := s.command(ctx, k.Selected().Name, int64(c.ID), c.Reason)
	if err != nil {
		return err
	}
	return s.present(job, func() { s.Out.Line(fmt.Sprintf("Job %d is ", job.ID), state(job.State), ": ", counts(&job), ".") })
}

type jobLetters struct {
	OneJob  `embed:""`
	Outcome *openapi.ListJobResultsParamsOutcome `enum:"done,failed,skipped,pending" placeholder:"OUTCOME" help:"Only done, failed, skipped or pending."`
	Paging  `embed:""`
}

func (c *jobLetters) Run(ctx context.Context, s *session) error {
	found, next, err := gather(ctx, c.Paging, mostPerPage, func(limit *int64, cursor *string) ([]openapi.JobResult, *string, error) {
		page, err := read[openapi.JobResultPage](s.ListJobResults(ctx, int64(c.ID), &openapi.ListJobResultsParams{Limit: limit, Cursor: cursor, Outcome: c.Outcome}))
		return page.Letters, page.Next, err
	})
	if err != nil {
		return err
	}
	return s.present(openapi.JobResultPage{Letters: found, Next: next}, func() {
		rows := make([][]any, len(found))
		for i, result := range found {
			rows[i] = []any{terminal.Bold.Of(result.ID), state(result.Outcome), val(result.Reason)}
		}
		s.list([]string{">ID", "OUTCOME", "WHY"}, rows, next, "It has no such letters.")
	})
}
