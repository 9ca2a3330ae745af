package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/redrive/redrive/openapi"
)

// Work that must be done though the user has pressed Ctrl-C gets so long.
const tidyTimeout = 10 * time.Second

// Bulk is the flags of the commands that change letters. One id is acted on at once, and anything more is a job.
type Bulk struct {
	IDs       []string `arg:"" optional:"" name:"id" help:"Letters, or - to read their ids from standard input."`
	Selection `embed:""`
	All       bool `group:"Selection" help:"Every letter, where there is no other filter."`
	Why       `embed:""`
	Rate      *float64 `placeholder:"N" help:"At most so many letters a second."`
	Yes       bool     `short:"y" xor:"asking" help:"Do not ask."`
	DryRun    bool     `xor:"asking" help:"Show the preview, and change no letter."`
	Detach    bool     `help:"Start the job, and do not wait for it."`
	Remote    `embed:""`
}

func (b *Bulk) hasSelection() bool { return b.All || b.Selection != Selection{} }

// newJob never takes no filter for every letter.
func (b *Bulk) newJob(s *session, action openapi.NewJobAction) (*openapi.NewJob, error) {
	job := &openapi.NewJob{Action: action, Reason: b.Reason, Rate: b.Rate}
	switch {
	case b.hasSelection() && len(b.IDs) > 0:
		return nil, misuse("give ids or a selection, not both")
	case b.hasSelection():
		job.Select = b.body()
		return job, nil
	case len(b.IDs) == 0:
		return nil, misuse("say which letters: give ids, a filter such as --group, or --all")
	}
	words := b.IDs
	if slices.Equal(words, []string{standardInput}) {
		text, err := s.readFile(standardInput, asText)
		if words = strings.FieldsFunc(string(text), func(c rune) bool { return strings.ContainsRune(", \t\r\n", c) }); err != nil {
			return nil, err
		}
		if len(words) == 0 {
			return nil, misuse("standard input has no ids")
		}
	}
	ids := make([]int64, len(words))
	for i, word := range words {
		if err := (*id)(&ids[i]).UnmarshalText([]byte(word)); err != nil {
			return nil, exitError{err, ExitUsage}
		}
	}
	job.Ids = &ids
	return job, nil
}

// isOne reports whether the command names one letter, and asks for nothing that only a job has.
func (b *Bulk) isOne() bool {
	return len(b.IDs) == 1 && b.IDs[0] != standardInput && b.Rate == nil && !b.Detach
}

func (b *Bulk) confirm(ctx context.Context, s *session, question string) error {
	if b.Yes {
		return nil
	}
	in := s.In
	if s.hasReadInput && s.Err.IsTerminal() {
		// Standard input was a pipe with the ids or the patch, and the person is still at the keyboard.
		if keyboard, err := os.Open("/dev/tty"); err == nil {
			defer keyboard.Close()
			in = keyboard
		}
	}
	switch answer, err := s.Err.Ask(ctx, in, question+" [y/N]"); {
	case errors.Is(err, io.EOF):
		return misuse("nobody answered, so nothing was changed; --yes goes ahead without asking")
	case err == nil && !strings.EqualFold(answer, "y") && !strings.EqualFold(answer, "yes"):
		return errors.New("nothing was changed")
	default:
		return err
	}
}

// run plans a job, shows its preview, and starts it if the user agrees.
func (b *Bulk) run(ctx context.Context, s *session, request *openapi.NewJob) error {
	if b.Group != nil {
		// An id that was mistyped would match nothing, and look like a success.
		if _, err := read[openapi.Group](s.GetGroup(ctx, *b.Group)); err != nil {
			return err
		}
	}
	job, err := read[openapi.Job](s.CreateJobWithBody(ctx, nil, jsonType, bodyOf(request)))
	if err != nil {
		return err
	}
	job, err = s.await(ctx, job, openapi.JobStatePlanning)
	if err == nil && job.State != openapi.JobStatePlanned {
		return fmt.Errorf("job %d is %s: %s", job.ID, job.State, val(job.Why))
	}
	if err == nil {
		describePreview(s.forPeople(), &job)
	}
	isWanted := err == nil && !b.DryRun && job.Pending > 0
	if isWanted {
		err = b.confirm(ctx, s, fmt.Sprintf("%s %s?", capital(string(job.Action)), letters(job.Pending)))
	}
	if !isWanted || err != nil {
		return errors.Join(err, s.discard(ctx, &job, err == nil))
	}
	return s.start(ctx, "start", job.ID, b.Reason, b.Detach)
}

// discard cancels a job that will not be started. One that is left behind cancels itself after a day.
func (s *session) discard(ctx context.Context, job *openapi.Job, isAnswer bool) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
	defer cancel()
	_, _ = s.command(ctx, "cancel", job.ID, new("it was not started"))
	if !isAnswer {
		return nil
	}
	err := s.present(job, func() { s.Out.Line("Nothing was changed.") })
	if err == nil && job.Pending == 0 && job.Total > 0 {
		return exitError{errors.New("none of the letters can go"), ExitUnfinished}
	}
	return err
}

func (s *session) presentChange(l openapi.Letter, err error) error {
	if err != nil {
		return err
	}
	return s.present(l, func() {
		s.Out.Line(fmt.Sprintf("#%d is ", l.ID), state(l.State), after(": sent to ", opt(place(l.History[len(l.History)-1].To))), ".")
	})
}
