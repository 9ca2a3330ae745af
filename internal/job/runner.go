package job

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/store"
)

const (
	// A pass ends just before the next of a schedule that runs every minute.
	passTime     = 57 * time.Second
	renewEvery   = leaseLength / 4
	writeTimeout = 15 * time.Second

	// A preview that is this old no longer says what would happen.
	plannedLastsFor = 24 * time.Hour
	agedPerPass     = 100

	// system is who the audit log names for what no person asked for.
	system = "redrive"
)

var errLeaseLost = errors.New("another runner has taken the job")

// Pass moves on every job that no one else holds, side by side. Passes may overlap.
func (h *Handler) Pass(ctx context.Context) error {
	keys, err := h.Store.Keys(ctx, activeTable)
	if err != nil {
		return err
	}
	deadline, errs := time.Now().Add(passTime), make([]error, len(keys))
	var running sync.WaitGroup
	for i, name := range keys {
		id, _ := strconv.ParseInt(name, 10, 64)
		running.Go(func() { errs[i] = h.drive(ctx, id, deadline, Planning, Running) })
	}
	running.Wait()
	if ctx.Err() != nil {
		return nil //nolint:nilerr // The time was up, and the next pass goes on.
	}
	return errors.Join(errs...)
}

// CancelStale is one pass that cancels the jobs that were planned and never started.
func (h *Handler) CancelStale(ctx context.Context) error {
	l, err := store.Document[ledger](ctx, h.Store, store.Notes, ledgerNote)
	aged := l.Aged
	for isOld := true; err == nil && isOld && aged < min(l.Last, l.Aged+agedPerPass); {
		_, err = h.edit(ctx, aged+1, func(j *Job, w *store.Writes) error {
			if isOld = h.now() > j.CreatedAt.Add(plannedLastsFor) && j.State != Planning; !isOld || j.State != Planned {
				return store.ErrUnchanged
			}
			j.conclude(w, verdict{Cancelled, "it was not started within a day of being planned"}, h.now())
			return nil
		})
		if err == nil && isOld {
			aged++
		}
	}
	if aged == l.Aged {
		return err
	}
	_, err = store.EditNote(ctx, h.Store, ledgerNote, func(l *ledger) bool {
		l.Aged = max(l.Aged, aged)
		return true
	})
	return err
}

// runner holds one job's lease.
type runner struct {
	*Handler
	compiled
	// job is as the runner last read or wrote it.
	job    *Job
	token  uint64
	loader loader
	// batchSize grows while the target keeps up.
	batchSize int
}

// drive works on a job for as long as it is in one of the states, unless someone else does.
func (h *Handler) drive(ctx context.Context, id int64, deadline time.Time, states ...State) (err error) {
	r := &runner{Handler: h, token: rand.Uint64(), batchSize: firstBatch} //nolint:gosec // It must differ, not be secret.
	r.job, err = h.edit(ctx, id, func(j *Job, _ *store.Writes) error {
		if !slices.Contains(states, j.State) || j.Lease.isHeld(h.now()) {
			return store.ErrUnchanged
		}
		j.Lease = r.newLease()
		return nil
	})
	if err != nil || r.job.Lease.Token != r.token {
		return err
	}
	defer r.keepLease(context.WithoutCancel(ctx), id)()
	r.loader = loader{merger: merger{store: h.Store, job: id}, part: r.job.Action.part()}
	defer r.loader.finish()
	r.compiled, err = r.job.compile()
	for err == nil && slices.Contains(states, r.job.State) && time.Now().Before(deadline) && ctx.Err() == nil {
		if r.job.State == Planning {
			err = r.inTurn(ctx, r.plan)
		} else {
			err = r.advance(ctx)
		}
	}
	if errors.Is(err, errLeaseLost) {
		return nil
	}
	return err
}

func (r *runner) newLease() lease { return lease{r.token, r.now().Add(leaseLength)} }

// keepLease renews the lease until release is called, which gives it up.
func (r *runner) keepLease(ctx context.Context, id int64) (release func()) {
	set := func(next func() lease) {
		ctx, cancel := context.WithTimeout(ctx, renewEvery)
		defer cancel()
		// After a failure the lease runs out, which the next record notices.
		_, _ = r.edit(ctx, id, func(j *Job, _ *store.Writes) error {
			if j.Lease.Token != r.token {
				return errLeaseLost
			}
			j.Lease = next()
			return nil
		})
	}
	stop := make(chan struct{})
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for {
			select {
			case <-time.After(renewEvery):
				set(r.newLease)
			case <-stop:
				set(func() lease { return lease{} })
				return
			}
		}
	})
	return func() {
		close(stop)
		renewing.Wait()
	}
}

// inTurn also sees to it that a job which was paused while it waited does nothing more.
func (r *runner) inTurn(ctx context.Context, step func(context.Context) error) error {
	select {
	case r.turns <- struct{}{}:
		defer func() { <-r.turns }()
	case <-ctx.Done():
		return ctx.Err()
	}
	state := r.job.State
	if err := r.refresh(ctx); err != nil || r.job.State != state {
		return err
	}
	return step(ctx)
}

func (r *runner) refresh(ctx context.Context) error {
	j, err := r.Job(ctx, r.job.ID)
	if err != nil {
		return err
	}
	if j.Lease.Token != r.token {
		return errLeaseLost
	}
	r.job = j
	return nil
}

// verdict is a state that a runner puts a job in. The zero value leaves it as it is.
type verdict struct {
	state State
	why   string
}

// record saves a step. Progress, unless it is nil, must give the same each time, so that a write that is repeated does no harm.
func (r *runner) record(ctx context.Context, v verdict, progress func(*store.Writes) Progress) error {
	// What has been sent must be recorded, even at shutdown.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	before := r.job.State
	j, err := r.edit(ctx, r.job.ID, func(j *Job, w *store.Writes) error {
		switch {
		case j.Lease.Token != r.token:
			return errLeaseLost
		case before == Planning && j.State != Planning:
			return store.ErrUnchanged
		case progress != nil:
			j.Progress = progress(w)
		}
		// A person's word stands, but there is nothing to resume in a job that has ended.
		if j.Lease = r.newLease(); v.state != "" && (j.State == before || v.state == Done && j.State == Paused) {
			j.conclude(w, v, r.now())
		}
		return nil
	})
	if err != nil {
		return err
	}
	if r.job = j; j.State != before {
		r.Log.Info("a job changed its state", "job", j.ID, "state", j.State, "total", j.Total, "done", j.Done, "failed", j.Failed, "skipped", j.Skipped)
	}
	return nil
}

func (j *Job) conclude(w *store.Writes, v verdict, now letter.Instant) {
	action := letter.Action{At: now, By: system, Reason: v.why}
	switch j.enter(v.state, v.why, now); {
	case v.state == Planned && j.Start:
		j.enter(Running, "", now)
		w.Audit(j.auditEntry(string(Start), letter.Action{At: now, By: j.StartedBy, Reason: j.Reason}))
	case v.state == Paused:
		w.Audit(j.auditEntry(string(Pause), action))
	case v.state == Cancelled:
		w.Audit(j.auditEntry(string(Cancel), action))
	case v.state == Done:
		w.Audit(j.auditEntry("finish", action))
	}
}

func (j *Job) actor() retry.Actor { return retry.Actor{By: j.StartedBy, Reason: j.Reason, Job: j.Job} }
