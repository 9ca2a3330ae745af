package app

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/router"
)

const (
	reclaimEvery = 5 * time.Second
	surveyEvery  = 2 * time.Second
	// This is how soon a job that another process made, or dropped, is taken up.
	jobsEvery = time.Second
	tidyEvery = time.Minute
	// Rules and retention keep their own times, and a pass only looks whether one has come.
	sweepsEvery = 500 * time.Millisecond
	// Between evaluations, an alert pass only tries failed channels again.
	maxAlertTick = 5 * time.Second
)

// Pass is one bounded piece of a function's background work.
type Pass struct {
	Name     string
	Function api.Function
	Run      func(context.Context) error
	// Schedule is for a process that keeps running. On Lambda the deployment has its own.
	Schedule router.Schedule
}

// Passes returns the background work.
func (a *App) Passes() []Pass {
	reclaim := func(ctx context.Context) error {
		_, err := a.Retry.Reclaim(ctx)
		return err
	}
	passes := []Pass{
		{"survey", api.List, a.List.Survey, router.Schedule{Every: surveyEvery, Wake: a.sourcesChanged}},
		{"reclaim", api.Retry, reclaim, router.Schedule{Every: reclaimEvery}},
		{"jobs", api.Retry, a.Jobs.Pass, router.Schedule{Every: jobsEvery, Overlap: true, Wake: a.Jobs.Wake()}},
		{"stale-jobs", api.Retry, a.Jobs.CancelStale, router.Schedule{Every: tidyEvery}},
		{"tidy", api.Retry, a.Recovery.Tidy, router.Schedule{Every: tidyEvery}},
	}
	if len(a.Recovery.Rules) > 0 {
		passes = append(passes, Pass{"recovery", api.Retry, a.Recovery.Pass, router.Schedule{Every: sweepsEvery, Overlap: true}})
	}
	if len(a.retention.Keep) > 0 {
		passes = append(passes, Pass{"retention", api.Retry, a.retention.Pass, router.Schedule{Every: sweepsEvery}})
	}
	if a.hasAlerts {
		passes = append(passes, Pass{"alerts", api.Alert, a.Alerts.Pass, router.Schedule{Every: min(a.Alerts.Rules.Every, maxAlertTick), Overlap: true}})
	}
	return passes
}

// PassOf does all of one function's background work, side by side.
func (a *App) PassOf(function api.Function) func(context.Context) error {
	own := slices.DeleteFunc(a.Passes(), func(p Pass) bool { return p.Function != function })
	return func(ctx context.Context) error {
		var running errgroup.Group
		for _, pass := range own {
			running.Go(func() error { return pass.Run(ctx) })
		}
		return running.Wait()
	}
}
