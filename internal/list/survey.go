package list

import (
	"cmp"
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
	SurveyedAt letter.Instant `json:"at"`
	StoreFull  bool           `json:"storeFull,omitempty"`
	// OldestOpen is when the oldest open letter failed.
	OldestOpen *letter.Instant  `json:"oldestOpen,omitempty"`
	Endpoints  []EndpointSurvey `json:"endpoints"`
}

// EndpointSurvey is one endpoint's sources, or why they are not known.
type EndpointSurvey struct {
	Name  string         `json:"name"`
	At    letter.Instant `json:"at"`
	Error string         `json:"error,omitempty"`
	// DownSince is when it began to fail.
	DownSince letter.Instant `json:"downSince,omitempty"`
	Sources   []SourceSurvey `json:"sources"`
}

type answer struct {
	sources []queue.SourceStatus
	err     error
}

// Survey is one pass that measures every source and saves the result.
func (h *Handler) Survey(ctx context.Context) error {
	full, fullErr := h.Store.Full(ctx)
	if fullErr != nil {
		return fullErr
	}
	oldest, oldestErr := h.Store.OldestOpen(ctx)
	letters, lettersErr := h.Store.Sizes(ctx, letter.BySource, letter.States...)
	positions, positionsErr := h.Store.Positions(ctx)
	if err := cmp.Or(oldestErr, lettersErr, positionsErr); err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(h.Surveyors))
	now := letter.At(time.Now())
	answers := make([]answer, len(names))

	asking, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	var surveying sync.WaitGroup
	for i, name := range names {
		surveying.Go(func() { answers[i].sources, answers[i].err = h.Surveyors[name].Survey(asking, positions) })
	}
	surveying.Wait()
	_, err := store.EditNote(ctx, h.Store, surveyNote, func(survey *Survey) bool {
		// Another process may know endpoints that this one does not.
		endpoints := map[string]EndpointSurvey{}
		for _, e := range survey.Endpoints {
			if h.Surveyors[e.Name] != nil || now.Time().Sub(e.At.Time()) <= forgetEndpointAfter {
				endpoints[e.Name] = e
			}
		}
		for i, name := range names {
			endpoints[name] = endpoints[name].follow(name, answers[i], letters, now)
		}
		*survey = Survey{SurveyedAt: now, StoreFull: full, OldestOpen: oldest}
		survey.Endpoints = slices.SortedFunc(maps.Values(endpoints), func(a, b EndpointSurvey) int { return strings.Compare(a.Name, b.Name) })
		return true
	})
	return err
}

func (e EndpointSurvey) follow(name string, a answer, letters map[string]int64, now letter.Instant) EndpointSurvey {
	if a.err != nil {
		// While a broker is down, its sources are shown as they last were.
		return EndpointSurvey{Name: name, At: now, Error: a.err.Error(), DownSince: cmp.Or(e.DownSince, now), Sources: e.Sources}
	}
	before := map[string]SourceSurvey{}
	for _, source := range e.Sources {
		before[source.Topic] = source
	}
	next := EndpointSurvey{Name: name, At: now}
	for _, status := range a.sources {
		next.Sources = append(next.Sources, before[status.Topic].follow(status, letters[status.Topic], now))
	}
	return next
}
