// Package retention purges letters that were closed long ago, once they are in an archive.
package retention

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/store"
	"github.com/redrive/redrive/internal/sweep"
	"github.com/redrive/redrive/internal/transfer"
)

const (
	lettersPerFile = 2048
	maxRest        = 10 * time.Minute
	archiveTimeout = 30 * time.Second
)

var errChanged = errors.New("the letter has changed since it was archived")

// Archive keeps files.
type Archive interface {
	// Put returns nil only once the file is durable.
	Put(ctx context.Context, name string, content []byte) error
}

// Handler is the part of the retry function that applies a retention.
type Handler struct {
	Store *store.Repository
	Retry *retry.Handler
	// Keep says how long after its last change a letter in a state stays. Those in other states stay for good.
	Keep map[letter.State]time.Duration
	// Archive is nil when letters are to be purged without one.
	Archive Archive
	Log     *slog.Logger
}

// Pass takes a step for each state. Passes may overlap.
func (h *Handler) Pass(ctx context.Context) error {
	var errs []error
	for state, keep := range h.Keep {
		errs = append(errs, sweep.Run(ctx, h.Store, "retention "+string(state), min(keep/10, maxRest),
			func(ctx context.Context, cursor string, deadline time.Time) (string, error) {
				return h.step(ctx, state, cursor, deadline)
			}))
	}
	return errors.Join(errs...)
}

func (h *Handler) step(ctx context.Context, state letter.State, cursor string, deadline time.Time) (next string, err error) {
	cutoff := letter.At(time.Now().Add(-h.Keep[state]))
	query := store.Query{
		Select: letter.Selection{State: state}, Filter: func(l *letter.Letter) bool { return l.UpdatedAt() < cutoff },
		Cursor: cursor, OldestFirst: true, Part: store.Whole, Limit: lettersPerFile,
	}
	for {
		page, err := h.Store.List(ctx, query)
		if err == nil && len(page.Letters) > 0 {
			err = h.expire(ctx, state, page.Letters)
		}
		if query.Cursor = page.Next; err != nil || page.Next == "" || time.Now().After(deadline) {
			return page.Next, err
		}
	}
}

// expire archives, audits and purges, in that order. After a crash, a letter may be in two files.
func (h *Handler) expire(ctx context.Context, state letter.State, letters []*letter.Letter) error {
	actor := retry.Actor{By: "retention", Reason: fmt.Sprintf("%s more than %v ago", state, h.Keep[state])}
	entry := store.NewAuditEntry("purge", h.Retry.Action(actor))
	entry.Count, entry.Detail = int64(len(letters)), fmt.Sprintf("ids from %d to %d", letters[0].ID, letters[len(letters)-1].ID)
	if h.Archive != nil {
		name, err := h.archive(ctx, letters)
		if err != nil {
			return fmt.Errorf("retention purges nothing until it can archive: %w", err)
		}
		entry.Detail += ", archived as " + name
	}
	if err := h.Store.Write(ctx, func(w *store.Writes) { w.Audit(entry) }); err != nil {
		return err
	}
	archived := make(map[letter.ID]int64, len(letters))
	for _, l := range letters {
		archived[l.ID] = l.Version
	}
	purge := retry.Purge
	purge.Apply = func(l *letter.Letter, action letter.Action) error {
		if l.Version != archived[l.ID] {
			return errChanged
		}
		return retry.Purge.Apply(l, action)
	}
	if _, err := h.Retry.MoveAll(ctx, purge, letters, actor); err != nil {
		return err
	}
	h.Log.Info("retention purged letters", "state", state, "count", len(letters))
	return nil
}

func (h *Handler) archive(ctx context.Context, letters []*letter.Letter) (name string, err error) {
	var file bytes.Buffer
	zipped := gzip.NewWriter(&file)
	if _, err := transfer.WriteLetters(ctx, h.Store, zipped, letters, 0); err != nil {
		return "", err
	}
	if err := zipped.Close(); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, archiveTimeout)
	defer cancel()
	name = time.Now().UTC().Format("2006-01-02T150405Z-") + strings.ToLower(rand.Text()[:12]) + ".jsonl.gz"
	return name, h.Archive.Put(ctx, name, file.Bytes())
}
