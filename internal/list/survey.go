package list

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/store"
)

const (
	surveyNote          = "survey"
	surveyTimeout       = 10 * time.Second
	forgetEndpointAfter = 5 * time.Minute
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
	At      letter.Instant       `json:"at"`
	Error   string               `json:"error,omitempty"`
	Sources []queue.SourceStatus `json:"sources"`
}

// Survey is one pass that measures every source and saves the result.
func (h *Handler) Survey(ctx context.Context) error {
	full, err := h.Store.Full(ctx)
	if err != nil {
		return err
	}
	positions, err := h.Store.Positions(ctx)
	if err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(h.Surveyors))
	now := letter.At(time.Now())
	own := make([]EndpointSurvey, len(names))

	asking, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	var surveying sync.WaitGroup
	for i, name := range names {
		surveying.Go(func() {
			sources, err := h.Surveyors[name].Survey(asking, positions)
			if own[i] = (EndpointSurvey{Name: name, At: now, Sources: sources}); err != nil {
				own[i].Error = err.Error()
			}
		})
	}
	surveying.Wait()
	_, err = store.EditNote(ctx, h.Store, surveyNote, func(survey *Survey) bool {
		for i, endpoint := range own {
			// While a broker is down, its sources are shown as they last were.
			if at := slices.IndexFunc(survey.Endpoints, func(e EndpointSurvey) bool { return e.Name == endpoint.Name }); at >= 0 && endpoint.Error != "" {
				own[i].Sources = survey.Endpoints[at].Sources
			}
		}
		// Another process may know endpoints that this one does not.
		others := slices.DeleteFunc(survey.Endpoints, func(e EndpointSurvey) bool {
			return h.Surveyors[e.Name] != nil || now.Time().Sub(e.At.Time()) > forgetEndpointAfter
		})
		*survey = Survey{SurveyedAt: now, StoreFull: full, Endpoints: append(others, own...)}
		slices.SortFunc(survey.Endpoints, func(a, b EndpointSurvey) int { return strings.Compare(a.Name, b.Name) })
		return true
	})
	return err
}
