package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/redrive/redrive/internal/auth"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/list"
)

const operationsTag = "Operations"

// Stats is how the store and the sources stand.
type Stats struct {
	ByState
	Purged     int64     `json:"purged"`
	OldestOpen time.Time `json:"oldestOpen,omitzero" doc:"When the oldest open letter failed."`
	Failures   []int64   `json:"failures" nullable:"false" doc:"Dead letters in each of the last 24 hours by the clock, this one last."`
	Replays    []int64   `json:"replays" nullable:"false" doc:"The same for replays that arrived."`

	Poisoned   int64           `json:"poisoned"             doc:"Records that Redrive itself could not handle."`
	StoreFull  bool            `json:"storeFull"            doc:"Intake has stopped, and pushes are refused."`
	Endpoints  []EndpointStats `json:"endpoints"            nullable:"false"`
	Sources    []SourceStats   `json:"sources"              nullable:"false"`
	SurveyedAt time.Time       `json:"surveyedAt,omitzero" doc:"When oldestOpen, storeFull, endpoints and sources were measured."`
}

// EndpointStats is how one broker stands.
type EndpointStats struct {
	Name  string `json:"name"`
	Error string `json:"error,omitempty" doc:"Why its sources could not be surveyed."`
}

// SourceStats is how one dead-letter topic stands.
type SourceStats struct {
	Endpoint   string    `json:"endpoint"`
	Topic      string    `json:"topic"`
	Open       int64     `json:"open"                doc:"Open letters from topics of this name, on any endpoint."`
	Partitions int       `json:"partitions"`
	Lag        int64     `json:"lag"                 doc:"Offsets that are still to be read."`
	Expired    int64     `json:"expired"             doc:"Offsets that the broker deleted before they were read."`
	ExpiredAt  time.Time `json:"expiredAt,omitzero"`
	Problem    string    `json:"problem,omitempty"   doc:"Why the topic is not being read."`
}

func (a *API) addStats() {
	register(a, auth.Viewer, huma.Operation{
		OperationID: "getStats", Method: http.MethodGet, Path: "/v1/stats", Tags: []string{operationsTag},
		Summary: "Count letters and show the sources", Description: "Never waits on a broker.",
	}, func(ctx context.Context, _ *struct{}) (*answer[Stats], error) {
		stats, err := a.List.Stats(ctx)
		return &answer[Stats]{statsOf(stats)}, err
	})
}

func statsOf(s list.Stats) Stats {
	stats := Stats{
		ByState: byStateOf(s.ByState), Purged: s.ByState[letter.Purged], OldestOpen: timeOf(orZero(s.OldestOpen)),
		Failures: s.Failures[:], Replays: s.Replays[:],
		Poisoned: s.Poisoned, StoreFull: s.StoreFull, SurveyedAt: timeOf(s.SurveyedAt),
		Endpoints: []EndpointStats{}, Sources: []SourceStats{},
	}
	for _, endpoint := range s.Endpoints {
		stats.Endpoints = append(stats.Endpoints, EndpointStats{Name: endpoint.Name, Error: endpoint.Error})
		for _, source := range endpoint.Sources {
			stats.Sources = append(stats.Sources, SourceStats{
				Endpoint: endpoint.Name, Topic: source.Topic, Open: s.OpenBySource[source.Topic], Partitions: source.Partitions,
				Lag: source.Lag, Expired: source.Expired, ExpiredAt: timeOf(source.ExpiredAt), Problem: cmp.Or(endpoint.Error, source.Problem),
			})
		}
	}
	return stats
}
