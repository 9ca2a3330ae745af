package client

import (
	"context"
	"net/http"

	"github.com/redrive/redrive/openapi"
)

type drop struct {
	Bulk `embed:""`
}

func (*drop) Help() string {
	return `Nothing is deleted, and redrive restore undoes it. Examples:

	redrive drop 42 --reason 'a test order'
	redrive drop --group 9f2c41d07be35a18 --until 7d`
}

func (c *drop) Run(ctx context.Context, s *session) error {
	return c.move(ctx, s, openapi.NewJobActionDrop, s.DropLetter)
}

func (b *Bulk) move(ctx context.Context, s *session, action openapi.NewJobAction,
	moveOne func(context.Context, int64, openapi.Reason, ...openapi.RequestEditorFn) (*http.Response, error),
) error {
	job, err := b.newJob(s, action)
	switch {
	case err != nil:
		return err
	case b.isOne() && !b.DryRun && moveOne != nil:
		return s.presentChange(read[openapi.Letter](moveOne(ctx, (*job.Ids)[0], openapi.Reason{Reason: b.Reason})))
	default:
		return b.run(ctx, s, job)
	}
}

type restore struct {
	Job  *id `group:"Selection" placeholder:"ID" help:"Undo this job's drop."`
	Bulk `embed:""`
}

func (*restore) Help() string {
	return `A selection's state is dropped unless it says otherwise. Examples:

	redrive restore 42
	redrive restore --job 7`
}

func (c *restore) Run(ctx context.Context, s *session) error {
	if c.Job != nil {
		if c.hasSelection() || len(c.IDs) > 0 {
			return misuse("--job takes no ids and no other filter")
		}
		return c.run(ctx, s, &openapi.NewJob{Action: openapi.NewJobActionRestore, Undo: (*int64)(c.Job), Reason: c.Reason, Rate: c.Rate})
	}
	return c.move(ctx, s, openapi.NewJobActionRestore, s.RestoreLetter)
}

type purge struct {
	Bulk `embed:""`
}

func (*purge) Help() string {
	return `It needs the role admin, makes no archive, and cannot be undone. Example:

	redrive purge --state dropped --until 90d`
}

func (c *purge) Run(ctx context.Context, s *session) error {
	if c.hasSelection() && c.State == nil {
		return misuse("only closed letters can be purged; give --state replayed, dropped or all")
	}
	return c.move(ctx, s, openapi.NewJobActionPurge, nil)
}
