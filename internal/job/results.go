package job

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"math"
	"slices"
	"strconv"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

// A page of results ends early after so many chunks.
const maxChunksPerPage = 200

// Outcome is what a job did with a letter.
type Outcome string

// The outcomes.
const (
	OutcomeDone    Outcome = "done"
	OutcomeFailed  Outcome = "failed"
	OutcomeSkipped Outcome = "skipped"
	OutcomePending Outcome = "pending"
)

// Result is one letter's outcome.
type Result struct {
	Letter  letter.ID
	Outcome Outcome
	Reason  string
}

// results is one stored chunk. Why a send failed may quote the consumer, so that stays in the letter,
// where a purge reaches it.
type results struct {
	Done    []letter.ID            `json:"done,omitempty"`
	Failed  []letter.ID            `json:"failed,omitempty"`
	Skipped map[string][]letter.ID `json:"skipped,omitempty"`
}

func resultsKey(job int64, chunk int) string { return partKey(job, "results "+strconv.Itoa(chunk)) }

func (r *results) skip(id letter.ID, reason string) {
	if r.Skipped == nil {
		r.Skipped = map[string][]letter.ID{}
	}
	r.Skipped[reason] = append(r.Skipped[reason], id)
}

func (r *results) list() (all []Result) {
	add := func(ids []letter.ID, outcome Outcome, reason string) {
		for _, id := range ids {
			all = append(all, Result{id, outcome, reason})
		}
	}
	add(r.Done, OutcomeDone, "")
	add(r.Failed, OutcomeFailed, "")
	for reason, ids := range r.Skipped {
		add(ids, OutcomeSkipped, reason)
	}
	slices.SortFunc(all, func(a, b Result) int { return int(a.Letter - b.Letter) })
	return all
}

func (p *Progress) addResults(w *store.Writes, job int64, r *results) {
	pending := p.Pending()
	p.Done, p.Failed = p.Done+int64(len(r.Done)), p.Failed+int64(len(r.Failed))
	for _, ids := range r.Skipped {
		p.Skipped += int64(len(ids))
	}
	if p.Pending() != pending {
		w.Put(partsTable, resultsKey(job, p.Results), r)
		p.Results++
	}
}

// resultsCursor is a place among the results, or, once those have ended, in the backlog.
type resultsCursor struct {
	Chunk    int   `json:"c,omitempty"`
	Offset   int   `json:"o,omitempty"`
	Returned int   `json:"r,omitempty"`
	Taken    []int `json:"t,omitempty"`
}

// Results returns a page of a job's letters with one outcome, or with any if that is empty: first those
// that it has dealt with, and then the others in the order in which it will.
func (h *Handler) Results(ctx context.Context, j *Job, only Outcome, cursor string, limit int) (page []Result, next string, err error) {
	var at resultsCursor
	if raw, err := base64.RawURLEncoding.DecodeString(cursor); cursor != "" &&
		(err != nil || json.Unmarshal(raw, &at) != nil || slices.Min(append([]int{at.Chunk, at.Offset, at.Returned}, at.Taken...)) < 0) {
		return nil, "", store.ErrBadCursor
	}
	more := false
	if only != OutcomePending {
		page, err = h.recorded(ctx, j, only, &at, limit)
		more = at.Chunk < j.Results
	}
	if err == nil && !more && (only == "" || only == OutcomePending) {
		var pending []Result
		pending, more, err = h.pending(ctx, j, &at, limit-len(page))
		page = append(page, pending...)
	}
	if more {
		raw, _ := json.Marshal(at) //nolint:errchkjson // Whole numbers.
		next = base64.RawURLEncoding.EncodeToString(raw)
	}
	if err != nil {
		return nil, "", err
	}
	return page, next, h.explainFailures(ctx, j, page)
}

func (h *Handler) recorded(ctx context.Context, j *Job, only Outcome, at *resultsCursor, limit int) (page []Result, err error) {
	for last := min(j.Results, at.Chunk+maxChunksPerPage); at.Chunk < last; at.Chunk, at.Offset = at.Chunk+1, 0 {
		chunk, err := store.Document[results](ctx, h.Store, partsTable, resultsKey(j.ID, at.Chunk))
		if err != nil {
			return nil, err
		}
		for all := chunk.list(); at.Offset < len(all); at.Offset++ {
			if only != "" && all[at.Offset].Outcome != only {
				continue
			}
			if len(page) == limit {
				return page, nil
			}
			page = append(page, all[at.Offset])
		}
	}
	return page, nil
}

func (h *Handler) pending(ctx context.Context, j *Job, at *resultsCursor, limit int) (page []Result, more bool, err error) {
	b := backlog{Returned: j.Backlog.Returned[min(at.Returned, len(j.Backlog.Returned)):], Runs: slices.Clone(j.Backlog.Runs)}
	for i := range min(len(b.Runs), len(at.Taken)) {
		b.Runs[i].Taken = max(b.Runs[i].Taken, at.Taken[i])
	}
	members, rest, err := (&merger{store: h.Store, job: j.ID}).take(ctx, b, limit, math.MaxInt64)
	for _, m := range members {
		page = append(page, Result{Letter: m.id(), Outcome: OutcomePending})
	}
	at.Returned, at.Taken, more = len(j.Backlog.Returned)-len(rest.Returned), nil, len(rest.Returned) > 0
	for _, r := range rest.Runs {
		at.Taken, more = append(at.Taken, r.Taken), more || r.Taken < r.Length
	}
	return page, more, err
}

func (h *Handler) explainFailures(ctx context.Context, j *Job, page []Result) error {
	var failed []letter.ID
	for _, result := range page {
		if result.Outcome == OutcomeFailed {
			failed = append(failed, result.Letter)
		}
	}
	letters, err := h.Store.Load(ctx, failed, store.StatusOnly)
	for i, result := range page {
		if l := letters[result.Letter]; l != nil {
			page[i].Reason = l.SendError(j.Job)
		}
	}
	return err
}
