package job

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	mathrand "math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/list"
	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/search"
	"github.com/redrive/redrive/internal/store"
)

const (
	jobsTable   store.Table = "jobs"
	activeTable store.Table = "active-jobs"
	// partsTable has what is too large for a job's own document: its ids, preview, backlog and results.
	partsTable store.Table = "job-parts"
	keysTable  store.Table = "job-keys"
	ledgerNote             = "jobs"

	maxActive = 100
	// A request waits this long for its job to be planned.
	planningWait = 5 * time.Second
	// batchesAtOnce bounds memory, however many jobs run.
	batchesAtOnce = 8
)

// ledger numbers the jobs.
type ledger struct {
	Last int64 `json:"last"`
	// Aged is the last job that has been looked at for being planned and never started.
	Aged int64 `json:"aged,omitempty"`
}

// submission is what an idempotency key stands for.
type submission struct {
	Job    int64  `json:"job"`
	Digest string `json:"digest"`
}

// Settings are what jobs need.
type Settings struct {
	Store  *store.Repository
	Retry  *retry.Handler
	List   *list.Handler
	Search *search.Searcher
	Log    *slog.Logger
}

// Handler is the part of the retry function that does bulk work.
type Handler struct {
	Settings
	wake  chan struct{}
	turns chan struct{}
}

// New returns a handler.
func New(settings Settings) *Handler {
	return &Handler{Settings: settings, wake: make(chan struct{}, 1), turns: make(chan struct{}, batchesAtOnce)}
}

// Wake says when a pass would have something to do.
func (h *Handler) Wake() <-chan struct{} { return h.wake }

func (h *Handler) wakeIfActive(j *Job) {
	if j.State.isActive() {
		select {
		case h.wake <- struct{}{}:
		default:
		}
	}
}

func (h *Handler) now() letter.Instant { return letter.At(h.Retry.Now()) }

func key(id int64) string { return strconv.FormatInt(id, 10) }

func partKey(id int64, part string) string { return key(id) + " " + part }

// Submission asks for a job.
type Submission struct {
	Spec
	IDs   []letter.ID
	Start bool

	By             string `json:"-"`
	IdempotencyKey string `json:"-"`
}

// Create returns the job once it is planned, or after a few seconds.
func (h *Handler) Create(ctx context.Context, s Submission) (*Job, error) {
	if err := s.check(s.IDs); err != nil {
		return nil, err
	}
	s.IDs = slices.Compact(slices.Sorted(slices.Values(s.IDs)))
	id, err := h.register(ctx, &s)
	if err != nil {
		return nil, err
	}
	// The job exists now, so whatever stops its planning here is for the next pass to meet.
	if err := h.drive(ctx, id, time.Now().Add(planningWait), Planning); err != nil && ctx.Err() == nil {
		h.Log.Warn("a job could not be planned at once", "job", id, "error", err)
	}
	j, err := h.Job(ctx, id)
	if err == nil {
		h.wakeIfActive(j)
	}
	return j, err
}

// register returns the id of the new job, or of the one that has the idempotency key.
func (h *Handler) register(ctx context.Context, s *Submission) (id int64, err error) {
	encoded, err := json.Marshal(s)
	if err != nil {
		return 0, fmt.Errorf("encode a job: %w", err)
	}
	// Without the caller's key, one of our own keeps a write that is repeated from making two jobs.
	sum, name := sha256.Sum256(encoded), cmp.Or(s.IdempotencyKey, rand.Text())
	digest := hex.EncodeToString(sum[:16])
	_, err = store.Edit(ctx, h.Store, store.Notes, ledgerNote, func(l *ledger, w *store.Writes) error {
		known, knownErr := store.Document[submission](ctx, h.Store, keysTable, name)
		active, activeErr := h.Store.Keys(ctx, activeTable)
		switch id = known.Job; {
		case knownErr != nil || activeErr != nil:
			return errors.Join(knownErr, activeErr)
		case id != 0 && known.Digest != digest:
			return ErrKeyReused
		case id != 0:
			return store.ErrUnchanged
		case len(active) >= maxActive:
			return ErrTooMany
		}
		l.Last++
		id = l.Last
		j := &Job{
			Job:  letter.Job{ID: id, Mark: mathrand.Uint64()}, //nolint:gosec // It must differ, not be secret.
			Spec: s.Spec, Start: s.Start, By: s.By, StartedBy: s.By, State: Planning, CreatedAt: h.now(),
		}
		if s.IDs != nil {
			w.Put(partsTable, partKey(id, idsPart), s.IDs)
		}
		w.Put(jobsTable, key(id), j)
		w.Put(activeTable, key(id), true)
		w.Put(keysTable, name, submission{id, digest})
		w.Audit(j.auditEntry("plan", letter.Action{At: j.CreatedAt, By: s.By, Reason: s.Reason}))
		return nil
	})
	return id, err
}

// Command starts, pauses, resumes or cancels a job. A batch that is in flight is still finished.
func (h *Handler) Command(ctx context.Context, id int64, command Command, actor retry.Actor) (*Job, error) {
	j, err := h.edit(ctx, id, func(j *Job, w *store.Writes) error {
		action := h.Retry.Action(actor)
		changed, err := j.obey(command, action)
		if !changed {
			return cmp.Or(err, store.ErrUnchanged)
		}
		w.Audit(j.auditEntry(string(command), action))
		return nil
	})
	if err != nil {
		return nil, err
	}
	h.wakeIfActive(j)
	return j, nil
}

// edit keeps the list of active jobs, and clears away what a job that has ended no longer needs.
func (h *Handler) edit(ctx context.Context, id int64, change func(*Job, *store.Writes) error) (*Job, error) {
	j, err := store.Edit(ctx, h.Store, jobsTable, key(id), func(j *Job, w *store.Writes) error {
		if j.ID == 0 {
			return fmt.Errorf("%w: %d", ErrNotFound, id)
		}
		before := j.State
		if err := change(j, w); err != nil || j.State == before {
			return err
		}
		if w.Delete(activeTable, key(id)); j.State.isActive() {
			w.Put(activeTable, key(id), true)
		}
		if before == Planning {
			w.Delete(partsTable, partKey(id, idsPart))
		}
		if j.State == Done || j.State == Cancelled {
			j.redact()
		}
		// One that was cancelled midway keeps its backlog, which says what it did not get to.
		if j.State == Done || j.State == Cancelled && j.StartedAt == 0 {
			j.Backlog.discard(w, id)
		}
		return nil
	})
	return &j, err
}

// auditEntry names a selection's fields but not its key, text or expression, which may quote a message.
func (j *Job) auditEntry(what string, action letter.Action) *store.AuditEntry {
	action.Job = j.Job
	entry := store.NewAuditEntry(what+"-"+string(j.Action), action)
	entry.Count = j.Total
	switch what {
	case "plan":
		entry.Detail = j.describe()
	case "finish":
		entry.Detail = fmt.Sprintf("%d done, %d failed, %d skipped", j.Done, j.Failed, j.Skipped)
	}
	return entry
}

func (j *Job) describe() string {
	description := "a list of ids"
	if j.Select != nil {
		description = j.Select.Describe()
	}
	// It was checked when the job was made.
	c, _ := j.compile()
	if how := c.request.Describe(); how != "" {
		description += "; " + how
	}
	return description
}
