// Package list answers reads, and surveys the sources so that no read waits on a broker.
package list

import (
	"context"
	"fmt"
	"time"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/search"
	"github.com/redrive/redrive/internal/store"
)

// ScanTime is how long one request scans before it answers with what it has.
const ScanTime = 2 * time.Second

// Handler is the list function.
type Handler struct {
	Store  *store.Repository
	Search *search.Searcher
	// Surveyors has one for each endpoint that is read.
	Surveyors map[string]queue.Surveyor
}

// Letter returns one whole letter.
func (h *Handler) Letter(ctx context.Context, id letter.ID) (*letter.Letter, error) {
	return h.Store.Get(ctx, id)
}

// IDOfUUID finds the letter that its reporter knows by a UUID.
func (h *Handler) IDOfUUID(ctx context.Context, uuid string) (letter.ID, error) {
	identity := letter.UUIDIdentity(uuid)
	found, err := h.Store.Find(ctx, []letter.Identity{identity})
	if err == nil && found[identity] == 0 {
		err = fmt.Errorf("%w: %s", letter.ErrNotFound, uuid)
	}
	return found[identity], err
}

// Letters returns a page of a selection, or what a scan has found of one in ScanTime.
func (h *Handler) Letters(ctx context.Context, m *search.Matcher, limit int, cursor string) (search.Page, error) {
	return h.Search.Page(ctx, m, store.Query{Limit: limit, Cursor: cursor, Part: store.Whole}, time.Now().Add(ScanTime))
}

// Stats is how the store and the sources stand.
type Stats struct {
	ByState map[letter.State]int64
	// OpenBySource counts by the name of the dead-letter topic, on whichever endpoint.
	OpenBySource map[string]int64
	store.Totals
	Failures, Replays store.Trend
	Survey
}

// Stats reads counters and the last survey, and so takes the same time at any size.
func (h *Handler) Stats(ctx context.Context) (Stats, error) {
	stats := Stats{ByState: map[letter.State]int64{}}
	byState, err := h.Store.Counts(ctx, letter.ByState, letter.Selection{State: letter.AnyStateOrPurged}.States()...)
	if err != nil {
		return Stats{}, err
	}
	for index, n := range byState {
		stats.ByState[index.State] = n
	}
	if stats.OpenBySource, err = h.Store.Sizes(ctx, letter.BySource, letter.Open); err != nil {
		return Stats{}, err
	}
	if stats.Totals, err = h.Store.Totals(ctx); err != nil {
		return Stats{}, err
	}
	trends, err := h.Store.Trends(ctx, letter.At(time.Now()), store.FailuresSeries, store.ReplaysSeries)
	if err != nil {
		return Stats{}, err
	}
	stats.Failures, stats.Replays = trends[0], trends[1]
	stats.Survey, err = store.Document[Survey](ctx, h.Store, store.Notes, surveyNote)
	return stats, err
}
