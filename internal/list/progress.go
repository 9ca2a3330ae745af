package list

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/store"
)

// SourceSurvey is one source, and what successive surveys show of it.
type SourceSurvey struct {
	queue.SourceStatus
	// CaughtUpTo is a time before which everything that the source had is stored.
	CaughtUpTo letter.Instant `json:"caughtUpTo,omitempty"`
	// Goal is where the partitions ended at GoalAt. A busy source is never without lag, but it passes its goals.
	Goal   []int64        `json:"goal,omitempty"`
	GoalAt letter.Instant `json:"goalAt,omitempty"`
	// Intake is a sum that changes whenever something is read.
	Intake int64 `json:"intake,omitempty"`
	// StalledSince is when the source last moved, if it is behind or cannot be read.
	StalledSince letter.Instant `json:"stalledSince,omitempty"`
}

// follow takes in what a survey that began at now found. The store has so many letters from the source.
func (s SourceSurvey) follow(status queue.SourceStatus, letters int64, now letter.Instant) SourceSurvey {
	intake := letters
	for _, offset := range status.Read {
		intake += offset
	}
	switch {
	case status.Lag == 0 && status.Problem == "":
		s.StalledSince = 0
	case intake != s.Intake || status.Lag < s.Lag || s.StalledSince == 0:
		s.StalledSince = now
	}
	passed := len(s.Goal) > 0 && len(status.Read) >= len(s.Goal) &&
		slices.EqualFunc(status.Read[:len(s.Goal)], s.Goal, func(read, goal int64) bool { return read >= goal })
	switch {
	case status.Problem != "":
	case status.Lag == 0:
		s.CaughtUpTo, s.Goal, s.GoalAt = now, nil, 0
	case passed:
		s.CaughtUpTo, s.Goal, s.GoalAt = s.GoalAt, status.Ends, now
	case len(s.Goal) == 0:
		s.Goal, s.GoalAt = status.Ends, now
	}
	s.SourceStatus, s.Intake = status, intake
	return s
}

// Behind returns "" once every dead letter that was written before a time is stored, and otherwise what
// is still awaited. A source that cannot be read counts only if it is one of those that are needed.
func (h *Handler) Behind(ctx context.Context, at letter.Instant, needed []letter.Place) (string, error) {
	survey, err := store.Document[Survey](ctx, h.Store, store.Notes, surveyNote)
	switch {
	case err != nil:
		return "", err
	case survey.SurveyedAt < at:
		return "the next survey of the sources", nil
	case survey.StoreFull:
		return "room in the store, which takes no new letters", nil
	}
	for _, source := range needed {
		if source != letter.Pushed && !slices.ContainsFunc(survey.Endpoints, func(e EndpointSurvey) bool { return e.Name == source.Endpoint }) {
			return fmt.Sprintf("endpoint %s, which nothing reads", source.Endpoint), nil
		}
	}
	for _, endpoint := range survey.Endpoints {
		if endpoint.Error != "" {
			if slices.ContainsFunc(needed, func(source letter.Place) bool { return source.Endpoint == endpoint.Name }) {
				return fmt.Sprintf("endpoint %s: %s", endpoint.Name, endpoint.Error), nil
			}
			continue
		}
		for _, source := range endpoint.Sources {
			if source.CaughtUpTo < at && (source.Problem == "" || slices.Contains(needed, letter.InTopic(endpoint.Name, source.Topic))) {
				return fmt.Sprintf("intake to catch up with %s: %s", source.Topic, cmp.Or(source.Problem, "it is behind")), nil
			}
		}
	}
	return "", nil
}
