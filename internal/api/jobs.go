package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/redrive/redrive/internal/auth"
	"github.com/redrive/redrive/internal/job"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/retry"
)

const (
	jobsTag = "Jobs"
	// This takes 100,000 ids, however they are spaced.
	maxJobBytes = 4 << 20
	// A job's document is written with each batch, and holds its repair.
	maxJobRepairBytes = 64 << 10
	maxCanaryWait     = 24 * time.Hour
)

// NewJob asks for bulk work.
type NewJob struct {
	Action string      `json:"action"           enum:"replay,drop,restore,purge" doc:"A purge needs the role admin."`
	Select *Selection  `json:"select,omitempty" doc:"For a restore, the state is dropped if it is left out."`
	IDs    []letter.ID `json:"ids,omitempty"    minItems:"1" maxItems:"100000" doc:"In place of a selection."`
	Undo   int64       `json:"undo,omitempty" minimum:"1" maximum:"9007199254740991" doc:"For a restore, in place of a selection: the letters that this job dropped, and that nothing has changed since."`
	Sending
	Reason
	Rate            float64   `json:"rate,omitempty"            minimum:"0" doc:"The most letters a second. 0 is no limit."`
	Canary          int64     `json:"canary,omitempty"          minimum:"0" maximum:"1000000" doc:"Send so many, wait, and widen five times at each step."`
	CanaryWait      *Duration `json:"canaryWait,omitempty"      doc:"The wait after each step: a minute if it is left out."`
	CanaryTolerance *float64  `json:"canaryTolerance,omitempty" minimum:"0" exclusiveMaximum:"1" nullable:"false" doc:"The share that may come back: 0.1 if it is left out."`
	Start           bool      `json:"start,omitempty"           doc:"Run as soon as it is planned, with no look at the preview."`
}

func (n *NewJob) spec() (spec job.Spec, err error) {
	const minRate = 0.001
	spec = job.Spec{Action: job.Action(n.Action), Select: n.Select.selection(), Reason: n.Reason.Reason, Rate: n.Rate, To: (*retry.Destination)(n.To), Force: n.Force}
	if spec.Repair, err = n.repair(); err != nil {
		return spec, err
	}
	wait := time.Duration(*cmp.Or(n.CanaryWait, new(Duration(job.DefaultCanaryWait))))
	switch {
	case spec.Repair.Size() > maxJobRepairBytes || len(orZero(spec.Select).Key) > maxJobRepairBytes:
		return spec, invalid("body", fmt.Sprintf("a job's repair, and the key of its selection, may each have %d bytes", maxJobRepairBytes))
	case n.Rate > 0 && n.Rate < minRate:
		return spec, invalid("body.rate", fmt.Sprintf("it must be %v or more", minRate))
	case wait < 0 || wait > maxCanaryWait:
		return spec, invalid("body.canaryWait", "it must be from 0 to 24 hours")
	case n.Canary > 0:
		spec.Canary = &job.CanarySpec{Size: n.Canary, Wait: wait, Tolerance: *cmp.Or(n.CanaryTolerance, new(job.DefaultCanaryTolerance))}
	case n.CanaryWait != nil || n.CanaryTolerance != nil:
		return spec, invalid("body.canary", "canaryWait and canaryTolerance need a canary")
	}
	return spec, nil
}

// JobPath is the part of a path that names a job.
type JobPath struct {
	ID int64 `path:"id" minimum:"0" maximum:"9007199254740991"`
}

// Paging asks for one page.
type Paging struct {
	Limit  int    `query:"limit"  minimum:"1" maximum:"1000" default:"50"`
	Cursor string `query:"cursor"`
}

// JobPage is a page of jobs.
type JobPage struct {
	Jobs []Job  `json:"jobs" nullable:"false"`
	Next string `json:"next,omitempty"`
}

// JobResult is what a job did with one letter.
type JobResult struct {
	ID      int64  `json:"id"`
	Outcome string `json:"outcome" enum:"done,failed,skipped,pending"`
	Reason  string `json:"reason,omitempty"`
}

// JobResultPage may be short, or empty, and still have a next.
type JobResultPage struct {
	Letters []JobResult `json:"letters" nullable:"false"`
	Next    string      `json:"next,omitempty"`
}

type jobCreated struct {
	Location string `header:"Location"`
	Body     Job
}

func (a *API) addJobs() {
	create := operation(jobsTag, "createJob", "POST /v1/jobs", "Plan a job",
		"Freezes a set of letters and answers with the preview. A large job is still planning after 5 seconds.", http.StatusTooManyRequests)
	create.DefaultStatus, create.MaxBodyBytes = http.StatusCreated, maxJobBytes
	register(a, auth.Operator, create, a.createJob)

	for command, description := range map[job.Command]string{
		job.Start: "Runs a planned job, or one that is planning as soon as it is planned.", job.Pause: "The batch in flight is still finished.",
		job.Resume: "After a canary has tripped, it starts again from its first step.", job.Cancel: "The batch in flight is still finished. Nothing is undone.",
	} {
		op := operation(jobsTag, string(command)+"Job", "POST /v1/jobs/{id}/"+string(command), strings.ToUpper(string(command[:1]))+string(command[1:])+" a job", description, http.StatusNotFound, http.StatusConflict)
		op.MaxBodyBytes = maxActionBytes
		register(a, auth.Operator, op, func(ctx context.Context, in *struct {
			JobPath
			Body *Reason
		},
		) (*answer[Job], error) {
			return a.commandJob(ctx, in.ID, command, orZero(in.Body).actor(ctx))
		})
	}

	register(a, auth.Viewer, operation(jobsTag, "getJob", "GET /v1/jobs/{id}", "Get a job", "With its preview.", http.StatusNotFound),
		func(ctx context.Context, in *JobPath) (*answer[Job], error) {
			j, err := a.Jobs.Job(ctx, in.ID)
			if err != nil {
				return nil, err
			}
			return a.wholeJob(ctx, j)
		})
	register(a, auth.Viewer, operation(jobsTag, "listJobs", "GET /v1/jobs", "List jobs", "Newest first."), a.listJobs)
	register(a, auth.Viewer, operation(jobsTag, "listJobResults", "GET /v1/jobs/{id}/letters", "List a job's letters",
		"Those that it has dealt with, and then the others in the order in which it will.", http.StatusNotFound), a.listJobResults)
}

func mayRun(ctx context.Context, action job.Action) error {
	if caller, _ := auth.CallerOf(ctx); action == job.Purge {
		return caller.Check(auth.Admin)
	}
	return nil
}

func (a *API) createJob(ctx context.Context, in *struct {
	IdempotencyKey string `header:"Idempotency-Key" maxLength:"1024" doc:"A request that repeats a key returns the job that the first one made."`
	Body           NewJob
},
) (*jobCreated, error) {
	spec, err := in.Body.spec()
	if err := cmp.Or(mayRun(ctx, spec.Action), err); err != nil {
		return nil, err
	}
	if in.Body.Undo != 0 {
		if spec.Action != job.Restore || spec.Select != nil || in.Body.IDs != nil {
			return nil, invalid("body.undo", "it is for a restore, in place of select and ids")
		}
		if err := a.Jobs.SelectDropped(ctx, in.Body.Undo, &spec); err != nil {
			return nil, err
		}
	}
	j, err := a.Jobs.Create(ctx, job.Submission{Spec: spec, IDs: in.Body.IDs, Start: in.Body.Start, By: callerName(ctx), IdempotencyKey: in.IdempotencyKey})
	if err != nil {
		return nil, err
	}
	whole, err := a.wholeJob(ctx, j)
	if err != nil {
		return nil, err
	}
	return &jobCreated{Location: fmt.Sprintf("%s/v1/jobs/%d", a.BasePath, j.ID), Body: whole.Body}, nil
}

// commandJob lets an operator stop a purge, but not make one go.
func (a *API) commandJob(ctx context.Context, id int64, command job.Command, actor retry.Actor) (*answer[Job], error) {
	j, err := a.Jobs.Job(ctx, id)
	if err == nil && (command == job.Start || command == job.Resume) {
		err = mayRun(ctx, j.Action)
	}
	if err == nil {
		j, err = a.Jobs.Command(ctx, id, command, actor)
	}
	if err != nil {
		return nil, err
	}
	return a.wholeJob(ctx, j)
}

func (a *API) listJobs(ctx context.Context, in *Paging) (*answer[JobPage], error) {
	jobs, next, err := a.Jobs.Jobs(ctx, in.Cursor, in.Limit)
	if err != nil {
		return nil, err
	}
	page := JobPage{Jobs: make([]Job, len(jobs)), Next: next}
	cameBack, err := a.Jobs.CameBack(ctx, jobs...)
	for i, j := range jobs {
		page.Jobs[i] = jobOf(j, cameBack[i])
	}
	return &answer[JobPage]{page}, err
}

func (a *API) listJobResults(ctx context.Context, in *struct {
	JobPath
	Paging
	Outcome string `query:"outcome" enum:"done,failed,skipped,pending"`
},
) (*answer[JobResultPage], error) {
	j, err := a.Jobs.Job(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	results, next, err := a.Jobs.Results(ctx, j, job.Outcome(in.Outcome), in.Cursor, in.Limit)
	page := JobResultPage{Letters: make([]JobResult, len(results)), Next: next}
	for i, result := range results {
		page.Letters[i] = JobResult{int64(result.Letter), string(result.Outcome), result.Reason}
	}
	return &answer[JobResultPage]{page}, err
}
