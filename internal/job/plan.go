package job

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/search"
	"github.com/redrive/redrive/internal/store"
)

const (
	idsPart     = "ids"
	previewPart = "preview"

	planStepTime = time.Second
	maxObstacles = 50
	maxSamples   = 3
	maxExamples  = 5

	missingReason = "there is no such letter, or it has been purged"
)

// Preview is what planning found.
type Preview struct {
	retry.Outlook
	Obstacles []Obstacle `json:"obstacles,omitempty"`
	// Samples are some of the letters that can go.
	Samples []letter.ID `json:"samples,omitempty"`
	// Sources are where the letters were read, and so where they would come back.
	Sources []letter.Place `json:"sources,omitempty"`
}

// Obstacle is a reason why some letters cannot go.
type Obstacle struct {
	Reason   string      `json:"reason"`
	Count    int64       `json:"count"`
	Examples []letter.ID `json:"examples"`
}

func (p *Preview) obstruct(id letter.ID, reason string) {
	i := slices.IndexFunc(p.Obstacles, func(o Obstacle) bool { return o.Reason == reason })
	switch {
	case i >= 0:
	case len(p.Obstacles) == maxObstacles:
		i = maxObstacles - 1
		p.Obstacles[i].Reason = "other reasons, which the job's results give"
	default:
		i, p.Obstacles = len(p.Obstacles), append(p.Obstacles, Obstacle{Reason: reason})
	}
	o := &p.Obstacles[i]
	if o.Count++; len(o.Examples) < maxExamples {
		o.Examples = append(o.Examples, id)
	}
}

// planning is one step's findings. A letter that cannot go is skipped for good: should it become able to
// before the job starts, the job would do more than its preview showed.
type planning struct {
	*runner
	preview Preview
	members []member
	results results
	count   int64
}

// plan adds one run to the backlog. The scan goes newest first, so letters that arrive after its first page stay out.
func (r *runner) plan(ctx context.Context) (err error) {
	p := &planning{runner: r}
	if p.preview, err = r.Preview(ctx, r.job); err != nil {
		return err
	}
	progress, read := r.job.Progress, p.readIDs
	if r.matcher != nil {
		read = p.readSelection
	}
	ended, err := read(ctx, &progress)
	if errors.Is(err, search.ErrBadExpression) {
		return r.record(ctx, verdict{Cancelled, err.Error()}, nil)
	}
	if err != nil {
		return err
	}
	var v verdict
	if ended {
		r.Retry.FindReaders(ctx, &p.preview.Outlook)
		v.state = Planned
	}
	// A broker that was cut off by the deadline would be shown as one that is down.
	if ctx.Err() != nil {
		return ctx.Err()
	}
	progress.Total += p.count
	return r.record(ctx, v, func(w *store.Writes) Progress {
		progress := progress
		progress.Backlog.addRun(w, r.job.ID, p.members)
		progress.addResults(w, r.job.ID, &p.results)
		w.Put(partsTable, partKey(r.job.ID, previewPart), &p.preview)
		return progress
	})
}

func (p *planning) part() store.Part {
	if p.request.Repair != nil {
		return store.Whole
	}
	return store.StatusOnly
}

func (p *planning) readSelection(ctx context.Context, progress *Progress) (ended bool, err error) {
	query := store.Query{Cursor: progress.Cursor, Part: p.part()}
	next, scanned, err := p.Search.Walk(ctx, p.matcher, query, time.Now().Add(planStepTime), func(letters []*letter.Letter) error {
		for _, l := range letters {
			if p.job.Undo.ID == 0 || l.DoneBy(p.job.Undo) {
				p.add(ctx, l.ID, l)
			}
		}
		if p.count >= maxRunLength {
			return search.ErrEnough
		}
		return nil
	})
	progress.Cursor = next
	progress.Scan.Add(scanned)
	return next == "", err
}

func (p *planning) readIDs(ctx context.Context, progress *Progress) (ended bool, err error) {
	ids, err := store.Document[[]letter.ID](ctx, p.Store, partsTable, partKey(p.job.ID, idsPart))
	if err != nil {
		return false, err
	}
	deadline := time.Now().Add(planStepTime)
	for some := range slices.Chunk(ids[min(progress.IDsPlanned, len(ids)):], chunkLength) {
		if err := p.Store.Each(ctx, some, p.part(), func(id letter.ID, l *letter.Letter) { p.add(ctx, id, l) }); err != nil {
			return false, err
		}
		if progress.IDsPlanned += len(some); p.count >= maxRunLength || time.Now().After(deadline) {
			break
		}
	}
	return progress.IDsPlanned >= len(ids), nil
}

// add takes nil for a letter that is not there.
func (p *planning) add(ctx context.Context, id letter.ID, l *letter.Letter) {
	p.count++
	reason := missingReason
	if l != nil {
		reason = p.foresee(ctx, l)
	}
	if reason != "" {
		p.preview.obstruct(id, reason)
		p.results.skip(id, reason)
		return
	}
	if p.members = append(p.members, memberOf(l)); len(p.preview.Samples) < maxSamples {
		p.preview.Samples = append(p.preview.Samples, id)
	}
	if source := letter.InTopic(l.Source.Endpoint, l.Source.Topic); p.job.Canary != nil && !slices.Contains(p.preview.Sources, source) {
		p.preview.Sources = append(p.preview.Sources, source)
	}
}

// foresee returns why a letter must be skipped, if it must.
func (p *planning) foresee(ctx context.Context, l *letter.Letter) (reason string) {
	var to *retry.Prospect
	var err error
	switch p.job.Action {
	case Replay:
		to, err = p.Retry.Foresee(ctx, &p.preview.Outlook, l, p.request)
	case Purge:
		err = l.CanPurge()
	default:
		trial := *l
		err = moves[p.job.Action].Apply(&trial, letter.Action{})
	}
	if err != nil {
		return err.Error()
	}
	if to != nil && to.Problem != "" {
		// It is tried all the same, so that its history shows the error, or someone can make the topic first.
		p.preview.obstruct(l.ID, to.Problem)
	}
	return ""
}
