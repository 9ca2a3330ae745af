package list

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
)

const (
	surveyNote    = "survey"
	surveyTimeout = 10 * time.Second
)

// Survey is what the last pass found.
type Survey struct {
	// SurveyedAt is zero before the first.
	SurveyedAt letter.Instant   `json:"at"`
	StoreFull  bool             `json:"storeFull,omitempty"`
	Endpoints  []EndpointSurvey `json:"endpoints"`
}

// EndpointSurvey is one endpoint's sources, or why they are not known.
type EndpointSurvey struct {
	Name    string               `json:"name"`
	Error   string               `json:"error,omitempty"`
	Sources []queue.SourceStatus `json:"sources"`
}

// Survey is one pass that measures every source and saves the result.
func (h *Handler) Survey(ctx context.Context) error {
	full, err := h.Store.Check(ctx)
	if err != nil {
		return err
	}
	positions, err := h.Store.Positions(ctx)
	if err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(h.Surveyors))
	survey := Survey{SurveyedAt: letter.At(time.Now()), StoreFull: full, Endpoints: make([]EndpointSurvey, len(names))}

	asking, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	var surveying sync.WaitGroup
	for i, name := range names {
		surveying.Go(func() {
			sources, err := h.Surveyors[name].Survey(asking, positions)
			if survey.Endpoints[i] = (EndpointSurvey{Name: name, Sources: sources}); err != nil {
				survey.Endpoints[i].Error = err.Error()
			}
		})
	}
	surveying.Wait()
	return h.Store.SaveNote(ctx, surveyNote, survey)
}
