package job

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redrive/redrive/internal/pacing"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/store"
)

const (
	firstBatch = 128
	// MaxBatch is the most letters that a crash can make a job send twice.
	MaxBatch      = 4096
	maxBatchBytes = 24 << 20

	// A job with a rate sends a batch this often, or less often if its letters are further apart.
	rateSlice = 100 * time.Millisecond
	// A job that waits looks this often for a pause, and for letters that came back.
	pollEvery = 200 * time.Millisecond
	// After so many outages in a row, with pauses that double from a second, a job pauses.
	maxOutages = 4
)

// advance sends one batch of a running job, or waits a moment.
func (r *runner) advance(ctx context.Context) error {
	if r.job.Pending() == 0 {
		return r.record(ctx, verdict{state: Done}, nil)
	}
	if r.job.Canary != nil {
		if err := r.watchCanary(ctx); err != nil || r.job.State != Running {
			return err
		}
	}
	wait := r.job.NotBefore.Time().Sub(r.Retry.Now())
	if r.job.Canary != nil && r.job.Stage.Left == 0 {
		wait = pollEvery
	}
	if wait <= 0 {
		return r.inTurn(ctx, r.sendBatch)
	}
	pacing.Sleep(ctx, min(wait, pollEvery))
	return r.refresh(ctx)
}

// watchCanary pauses the job, or widens its step, when it is time to.
func (r *runner) watchCanary(ctx context.Context) error {
	progress, spec := r.job.Progress, r.job.Canary
	// The survey is read before the returns, so that these include all that it says is stored.
	waiting, err := r.awaited(ctx)
	if err != nil {
		return err
	}
	returns, err := r.CameBack(ctx, r.job)
	if err != nil {
		return err
	}
	var v verdict
	progress.Stage = progress.Stage.begin(spec, returns[0])
	switch v.why = progress.Stage.verdict(spec, returns[0]); {
	case v.why != "":
		v.state, progress.Stage.Tripped, progress.Waiting = Paused, true, ""
	case progress.Stage.Left > 0:
	case waiting == "":
		progress.Stage, progress.Waiting = progress.Stage.widen(), ""
	default:
		progress.Waiting = waiting
	}
	if progress.Stage == r.job.Stage && progress.Waiting == r.job.Waiting {
		return nil
	}
	return r.record(ctx, v, func(*store.Writes) Progress { return progress })
}

// awaited returns what must still happen before the canary's step counts as a success.
func (r *runner) awaited(ctx context.Context) (string, error) {
	if stage := r.job.Stage; stage.WaitUntil == 0 || r.now() < stage.WaitUntil {
		return "the canary's letters to come back, if they will", nil
	}
	preview, err := r.Preview(ctx, r.job)
	if err != nil {
		return "", err
	}
	return r.List.Behind(ctx, r.job.Stage.WaitUntil, preview.Sources)
}

func (r *runner) batchLimit() int {
	limit := r.batchSize
	if r.job.Rate > 0 {
		limit = int(min(float64(limit), max(1, r.job.Rate*rateSlice.Seconds())))
	}
	if r.job.Canary != nil {
		limit = int(min(int64(limit), r.job.Stage.Left))
	}
	return limit
}

// batch is what became of some of a job's letters.
type batch struct {
	results
	// again must be tried again before any later letter.
	again []member
	// blocked is the first letter that met an outage.
	blocked letter.ID
}

func (r *runner) sendBatch(ctx context.Context) error {
	progress, start := r.job.Progress, r.now()
	loaded, err := r.loader.load(ctx, progress.Backlog, r.batchLimit())
	if err != nil {
		return err
	}
	members, rest := loaded.members, loaded.rest
	// Only a job at full speed needs it, and one that waits should not act on what it read before.
	if r.job.Rate == 0 && r.batchSize >= MaxBatch/2 && (r.job.Canary == nil || progress.Stage.Left >= 2*MaxBatch) {
		r.loader.start(ctx, rest, MaxBatch)
	}
	b, err := r.act(ctx, members, loaded.found)
	if err != nil {
		return err
	}
	rest.Returned = slices.Concat(b.again, rest.Returned)
	progress.Backlog = rest
	if r.batchSize = min(2*r.batchSize, MaxBatch); len(b.again) > 0 {
		r.batchSize = min(r.batchSize, 2*max(1, len(members)-len(b.again)))
	}

	sent, failed := int64(len(b.Done)), int64(len(b.Failed))
	if r.job.Rate > 0 {
		// Counting from when the batch was due keeps the rate, and a long gap is not made up for.
		due := max(progress.NotBefore, start.Add(-rateSlice/2))
		progress.NotBefore = due.Add(time.Duration(float64(sent+failed) / r.job.Rate * float64(time.Second)))
	}
	if r.job.Canary != nil {
		progress.Stage = progress.Stage.count(r.job.Canary, sent, failed, r.now())
	}
	v := progress.weather(b.blocked, r.now())
	if progress.Pending() == int64(len(members)) && len(b.again) == 0 {
		v.state = Done
	}
	return r.record(ctx, v, func(w *store.Writes) Progress {
		progress := progress
		progress.addResults(w, r.job.ID, &b.results)
		return progress
	})
}

// weather waits out a short outage, and pauses for a longer one, rather than fail every letter in turn.
func (p *Progress) weather(blocked letter.ID, now letter.Instant) verdict {
	if p.Waiting = ""; blocked == 0 {
		p.Outages = 0
		return verdict{}
	}
	if p.Outages++; p.Outages == maxOutages {
		p.Outages = 0
		return verdict{Paused, fmt.Sprintf("the destination failed %d times in a row; the history of letter %d has the error, "+
			"and resuming starts with that letter", maxOutages, blocked)}
	}
	p.Waiting, p.NotBefore = "the destination, which is down", max(p.NotBefore, now.Add(time.Second<<(p.Outages-1)))
	return verdict{}
}

func (r *runner) act(ctx context.Context, members []member, found map[letter.ID]*letter.Letter) (b batch, err error) {
	var letters []*letter.Letter
	members = slices.DeleteFunc(slices.Clone(members), func(m member) bool {
		switch l := found[m.id()]; {
		case !m.is(l):
			b.add(m, letter.ErrNotFound, r.job.Action)
		case l.State == letter.Purged:
			b.add(m, letter.ErrPurged, r.job.Action)
		default:
			letters = append(letters, l)
			return false
		}
		return true
	})
	var outcomes []retry.Outcome
	if move, isMove := moves[r.job.Action]; isMove {
		outcomes, err = r.Retry.MoveAll(ctx, move, letters, r.job.actor())
	} else {
		request := r.request
		request.Actor = r.job.actor()
		outcomes, err = r.Retry.Replay(ctx, letters, request)
	}
	for i, outcome := range outcomes {
		b.add(members[i], outcome.Err, r.job.Action)
	}
	return b, err
}

func (b *batch) add(m member, err error, action Action) {
	isPurged := errors.Is(err, letter.ErrPurged)
	switch {
	case err == nil, errors.Is(err, letter.ErrDoneByJob), isPurged && action == Purge:
		b.Done = append(b.Done, m.id())
	case errors.Is(err, queue.ErrUntried), errors.Is(err, queue.ErrOutage):
		if b.again = append(b.again, m); b.blocked == 0 && errors.Is(err, queue.ErrOutage) {
			b.blocked = m.id()
		}
	case errors.Is(err, retry.ErrNotSent):
		b.Failed = append(b.Failed, m.id())
	case isPurged, errors.Is(err, letter.ErrNotFound):
		b.skip(m.id(), missingReason)
	default:
		b.skip(m.id(), err.Error())
	}
}
