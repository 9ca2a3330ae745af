// Package list answers reads, and surveys the sources so that no read waits on a broker.
package list

import (
	"context"
	"fmt"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/store"
)

// Handler is the list function.
type Handler struct {
	Store *store.Repository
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

// Letters returns a page of letters.
func (h *Handler) Letters(ctx context.Context, query store.Query) (store.Page, error) {
	return h.Store.List(ctx, query)
}

// Stats is how the store and the sources stand.
type Stats struct {
	ByState map[letter.State]int64
	// OpenBySource counts by the name of the dead-letter topic, on whichever endpoint.
	OpenBySource map[string]int64
	store.Totals
	Survey
}

// Stats reads counters and the last survey, and so takes the same time at any size.
func (h *Handler) Stats(ctx context.Context) (Stats, error) {
	stats := Stats{ByState: map[letter.State]int64{}, OpenBySource: map[string]int64{}}
	byState, err := h.Store.Counts(ctx, letter.ByState)
	if err != nil {
		return Stats{}, err
	}
	for index, n := range byState {
		stats.ByState[index.State] = n
	}
	bySource, err := h.Store.Counts(ctx, letter.BySource)
	if err != nil {
		return Stats{}, err
	}
	for index, n := range bySource {
		if index.State == letter.Open {
			stats.OpenBySource[index.Value] = n
		}
	}
	if stats.Totals, err = h.Store.Totals(ctx); err != nil {
		return Stats{}, err
	}
	return stats, h.Store.LoadNote(ctx, surveyNote, &stats.Survey)
}
