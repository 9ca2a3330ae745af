package api

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
)

const readyTimeout = 2 * time.Second

// Probe is the answer of a probe that passed.
type Probe struct {
	Status string `json:"status" enum:"ok"`
}

func (a *API) addProbes() {
	passed := &answer[Probe]{Probe{Status: "ok"}}
	register(a, public, huma.Operation{
		OperationID: "getLiveness", Method: http.MethodGet, Path: "/healthz", Tags: []string{operationsTag},
		Summary: "Is the process alive?",
	}, func(context.Context, *struct{}) (*answer[Probe], error) { return passed, nil })

	register(a, public, huma.Operation{
		OperationID: "getReadiness", Method: http.MethodGet, Path: "/readyz", Tags: []string{operationsTag},
		Summary:     "Do the store and the brokers work?",
		Description: "A 503 names those that do not; the log says why. A full store is ready, since replays and drops go on.",
		Errors:      []int{http.StatusServiceUnavailable},
	}, func(ctx context.Context, _ *struct{}) (*answer[Probe], error) {
		ctx, cancel := context.WithTimeout(ctx, readyTimeout)
		defer cancel()
		var down []string
		for _, name := range slices.Sorted(maps.Keys(a.Checks)) {
			// The error holds addresses, and anyone may ask.
			if err := a.Checks[name](ctx); err != nil {
				a.Log.Warn("not ready", "check", name, "error", err)
				down = append(down, name)
			}
		}
		if len(down) > 0 {
			return nil, huma.Error503ServiceUnavailable("not available: " + strings.Join(down, ", "))
		}
		return passed, nil
	})
}
