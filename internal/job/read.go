package job

import (
	"context"
	"fmt"
	"strconv"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/search"
	"github.com/redrive/redrive/internal/store"
)

// Job returns one job, or ErrNotFound.
func (h *Handler) Job(ctx context.Context, id int64) (*Job, error) {
	j, err := store.Document[*Job](ctx, h.Store, jobsTable, key(id))
	if err == nil && j == nil {
		err = fmt.Errorf("%w: %d", ErrNotFound, id)
	}
	return j, err
}

// Jobs returns a page of jobs, newest first.
func (h *Handler) Jobs(ctx context.Context, cursor string, limit int) (jobs []*Job, next string, err error) {
	l, err := store.Document[ledger](ctx, h.Store, store.Notes, ledgerNote)
	if err != nil {
		return nil, "", err
	}
	id := l.Last
	if cursor != "" {
		if id, err = strconv.ParseInt(cursor, 10, 64); err != nil || id > l.Last {
			return nil, "", store.ErrBadCursor
		}
	}
	var keys []string
	for ; id > 0 && len(keys) < limit; id-- {
		keys = append(keys, key(id))
	}
	found, err := store.Documents[*Job](ctx, h.Store, jobsTable, keys...)
	for _, name := range keys {
		if found[name] != nil {
			jobs = append(jobs, found[name])
		}
	}
	if id > 0 {
		next = key(id)
	}
	return jobs, next, err
}

// CameBack counts the dead letters that each job's replays have led to, joined or linked.
func (h *Handler) CameBack(ctx context.Context, jobs ...*Job) ([]int64, error) {
	names := make([]letter.Job, len(jobs))
	for i, j := range jobs {
		names[i] = j.Job
	}
	return h.Store.Returns(ctx, names...)
}

// Preview returns what planning found, or has found so far.
func (h *Handler) Preview(ctx context.Context, j *Job) (Preview, error) {
	return store.Document[Preview](ctx, h.Store, partsTable, partKey(j.ID, previewPart))
}

// Diffs shows a job's repair on its samples. They are made anew each time, so that a purge leaves no copy.
func (h *Handler) Diffs(ctx context.Context, j *Job, preview *Preview) ([]retry.Diff, error) {
	repair, err := j.Repair.Check()
	if repair == nil {
		return nil, err
	}
	var diffs []retry.Diff
	for _, id := range preview.Samples {
		sample, err := h.Store.GetIfThere(ctx, id)
		if err != nil {
			return nil, err
		}
		if sample == nil {
			continue
		}
		if diff, err := h.Retry.Diff(sample, repair); err == nil {
			diffs = append(diffs, diff)
		}
	}
	return diffs, nil
}

// SelectDropped makes a spec select the letters whose last change was a drop by the job.
func (h *Handler) SelectDropped(ctx context.Context, id int64, spec *Spec) error {
	j, err := h.Job(ctx, id)
	switch {
	case err != nil:
		return err
	case j.Action != Drop:
		return fmt.Errorf("%w: job %d is a %s, and only a drop can be undone", ErrInvalid, id, j.Action)
	case j.State.isActive():
		return fmt.Errorf("%w: job %d is still %s; pause or cancel it first", ErrWrongState, id, j.State)
	}
	dropped := &search.Selection{Where: fmt.Sprintf("job == %d", id)}
	if dropped.State = letter.Dropped; j.Select != nil {
		// These never change, and spare the scan all other letters.
		dropped.Source, dropped.Topic, dropped.Since, dropped.Until = j.Select.Source, j.Select.Topic, j.Select.Since, j.Select.Until
	}
	spec.Select, spec.Undo = dropped, j.Job
	return nil
}
