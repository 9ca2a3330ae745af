package app

import (
	"context"
	"time"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/router"
)

const (
	reclaimEvery = 5 * time.Second
	surveyEvery  = 2 * time.Second
	// Between evaluations, an alert pass only tries failed channels again.
	maxAlertTick = 5 * time.Second
)

// Pass is one bounded piece of a function's background work.
type Pass struct {
	Run func(context.Context) error
	// Schedule is for a process that keeps running. On Lambda the deployment has its own.
	Schedule router.Schedule
}

// Passes returns the background work of each function that has any.
func (a *App) Passes() map[api.Function]Pass {
	passes := map[api.Function]Pass{
		api.List: {a.List.Survey, router.Schedule{Every: surveyEvery, Wake: a.sourcesChanged}},
		api.Retry: {func(ctx context.Context) error {
			_, err := a.Retry.Reclaim(ctx)
			return err
		}, router.Schedule{Every: reclaimEvery}},
	}
	if a.alert != nil {
		passes[api.Alert] = Pass{a.alert.Pass, router.Schedule{Every: min(a.alert.Rules.Every, maxAlertTick), Overlap: true}}
	}
	return passes
}
