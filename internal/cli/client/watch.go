package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/redrive/redrive/internal/pacing"
	"github.com/redrive/redrive/openapi"
)

const (
	firstPoll, slowestPoll = 5 * time.Millisecond, 500 * time.Millisecond
	// A job outlives a restart of Redrive, so watching it should too.
	longestOutage = time.Minute
)

func (s *session) command(ctx context.Context, verb string, id int64, reason *string) (openapi.Job, error) {
	send := map[string]func(context.Context, int64, string, io.Reader, ...openapi.RequestEditorFn) (*http.Response, error){
		"start": s.StartJobWithBody, "pause": s.PauseJobWithBody, "resume": s.ResumeJobWithBody, "cancel": s.CancelJobWithBody,
	}[verb]
	return read[openapi.Job](send(ctx, id, jsonType, bodyOf(openapi.Reason{Reason: reason})))
}

// start starts or resumes a job, and watches it. Someone who presses Ctrl-C wants it to stop, so that pauses it.
func (s *session) start(ctx context.Context, verb string, id int64, reason *string, detach bool) error {
	job, err := s.command(ctx, verb, id, reason)
	if err == nil && detach {
		return s.present(job, func() { s.Out.Line(fmt.Sprintf("Job %d is %s. To follow it: redrive jobs watch %[1]d", id, job.State)) })
	}
	if err == nil {
		job, err = s.await(ctx, job, openapi.JobStatePlanning, openapi.JobStateRunning)
	}
	if ctx.Err() != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
		defer cancel()
		if job, err = s.command(ctx, "pause", id, new("interrupted")); err != nil {
			return fmt.Errorf("job %d could not be paused: %w", id, err)
		}
	}
	if err != nil {
		return err
	}
	return s.conclude(&job)
}

func counts(job *openapi.Job) string {
	some := func(n int64, what string) string {
		if n == 0 {
			return ""
		}
		return number(n) + " " + what
	}
	return joined(", ", number(job.Done)+" of "+number(job.Total)+" done", some(job.Failed, "failed"), some(job.Skipped, "skipped"), some(job.CameBack, "came back"))
}

// await shows a job's progress for as long as it is in one of the states.
func (s *session) await(ctx context.Context, job openapi.Job, states ...openapi.JobState) (openapi.Job, error) {
	progress, answeredAt := s.Err.Progress(), time.Now()
	defer progress.End()
	for pause := firstPoll; slices.Contains(states, job.State); pause = min(pause*3/2, slowestPoll) {
		if job.State == openapi.JobStatePlanning {
			progress.Show(0, 0, letters(job.Total)+" so far", "planning")
		} else {
			progress.Show(job.Total-job.Pending, job.Total, counts(&job), joined(": ", after("canary step ", opt(val(job.Canary).Step)), after("waiting for ", job.Waiting)))
		}
		pacing.Sleep(ctx, pause)
		switch fresh, err := read[openapi.Job](s.GetJob(ctx, job.ID)); {
		case err == nil:
			job, answeredAt = fresh, time.Now()
		case ctx.Err() != nil || ExitCode(err) != ExitUnavailable || time.Since(answeredAt) > longestOutage:
			return job, fmt.Errorf("job %d is no longer being watched: %w", job.ID, err)
		}
	}
	return job, nil
}

// conclude says how a job came to rest. It is an error unless the job did all of its letters, and none has come back so far.
func (s *session) conclude(job *openapi.Job) error {
	err := s.present(job, func() {
		s.Out.Line(fmt.Sprintf("Job %d is ", job.ID), state(job.State), ": ", counts(job), ".")
		if job.Action == openapi.JobActionDrop && job.Done > 0 {
			s.Out.Line(fmt.Sprint("To undo it: redrive restore --job ", job.ID))
		}
	})
	var next string
	switch {
	case job.State == openapi.JobStatePaused:
		next = fmt.Sprintf("%s\nTo go on: redrive jobs resume %d. To give up: redrive jobs cancel %[2]d", cmp.Or(val(job.Why), "the job is paused"), job.ID)
	case job.State != openapi.JobStateDone:
		next = joined(": ", "the job is "+string(job.State), val(job.Why))
	case job.Done < job.Total:
		next = fmt.Sprintf("not every letter went; redrive jobs letters %d --outcome failed, or skipped, says why", job.ID)
	case job.CameBack > 0:
		next = "some letters failed again; redrive groups shows how"
	default:
		return err
	}
	return exitError{errors.New(next), ExitUnfinished}
}
