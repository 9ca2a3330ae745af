// Package service is Redrive as a library. A program makes a Service from a Config, mounts its
// Handler on its own server, and calls Run. The redrive binary does the same.
package service

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/auth"
	"github.com/redrive/redrive/internal/router"
)

const (
	reclaimEvery = 5 * time.Second
	surveyEvery  = 2 * time.Second
	// Between evaluations, an alert pass only tries failed channels again.
	maxAlertTick = 5 * time.Second
)

// Service is Redrive: an HTTP handler, and background work that Run does.
type Service struct {
	config Config
	*functions
	api *api.API
}

// Option adds to a Service what a config file cannot hold.
type Option func(*options)

type options struct {
	log      *slog.Logger
	retriers map[string]Retrier
}

// WithLogger sets the logger, in place of slog.Default(). Config.Log is for the binary alone.
func WithLogger(log *slog.Logger) Option { return func(o *options) { o.log = log } }

// New checks the config and the store. A store or a broker that is only down is no error: the
// service waits for it, and /readyz says so.
func New(ctx context.Context, config Config, with ...Option) (*Service, error) {
	o := options{log: slog.Default(), retriers: map[string]Retrier{}}
	for _, apply := range with {
		apply(&o)
	}
	f := &functions{}
	if err := f.build(ctx, &config, o); err != nil {
		return nil, errors.Join(err, f.close())
	}
	return &Service{config: config, functions: f, api: api.New(f.served)}, nil
}

// Handler returns the HTTP API. To mount it under a prefix, use http.StripPrefix, and put the
// prefix in Config.PublicURL.
func (s *Service) Handler() http.Handler { return s.api }

// Role is what a caller may do.
type Role = auth.Role

// The roles.
const (
	Producer = auth.Producer
	Viewer   = auth.Viewer
	Operator = auth.Operator
	Admin    = auth.Admin
)

// WithCaller lets a program that has its own sign-in vouch for a request. A request with this context
// needs no credential, and histories show the name.
func WithCaller(ctx context.Context, name string, role Role) context.Context {
	return auth.WithCaller(ctx, auth.Caller{Name: name, Roles: []Role{role}})
}

// Run reads the sources, and does the background work. It returns once ctx has ended and the work in
// hand is finished.
func (s *Service) Run(ctx context.Context) error {
	shared, err := router.New(s.served.Log)
	if err != nil {
		return err
	}
	if len(s.clusters) == 0 {
		s.served.Log.Info("no Kafka is configured, so letters arrive by HTTP only; endpoints.kafka or the command's --kafka HOST:PORT adds one")
	}
	for name, cluster := range s.clusters {
		if err := shared.AddQueue("ingest/"+name, cluster.NewSubscriber(s.store), s.served.Ingest, cluster.NewPoisonPublisher()); err != nil {
			return err
		}
	}
	shared.AddTick("retry", router.Schedule{Every: reclaimEvery}, func(ctx context.Context) error {
		_, err := s.served.Retry.Reclaim(ctx)
		return err
	})
	shared.AddTick("list", router.Schedule{Every: surveyEvery, Wake: s.sourcesChanged}, s.served.List.Survey)
	if s.alert != nil {
		shared.AddTick("alert", router.Schedule{Every: min(s.alert.Rules.Every, maxAlertTick), Overlap: true}, s.alert.Pass)
	}
	return shared.Run(ctx)
}

// Close ends the connections. Call it after Run has returned.
func (s *Service) Close() error { return s.close() }
