// Package service is Redrive as a library. A program makes a Service from a Config, mounts its
// Handler on its own server, and calls Run. The redrive binary does the same.
package service

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/app"
	"github.com/redrive/redrive/internal/auth"
	"github.com/redrive/redrive/internal/drivers"
	"github.com/redrive/redrive/internal/router"
)

// Service is Redrive: an HTTP handler, and background work that Run does.
type Service struct {
	config Config
	app    *app.App
	api    *api.API
}

// Option adds to a Service what a config file cannot hold.
type Option func(*options)

type options struct {
	app.Options
}

// WithLogger sets the logger, in place of slog.Default(). Config.Log is for the binary alone.
func WithLogger(log *slog.Logger) Option { return func(o *options) { o.Log = log } }

// New checks the config and the store. A store or a broker that is only down is no error: the
// service waits for it, and /readyz says so.
func New(ctx context.Context, config Config, with ...Option) (*Service, error) {
	o := options{drivers.All(slog.Default())}
	for _, apply := range with {
		apply(&o)
	}
	built, err := app.New(ctx, &config, o.Options)
	if err != nil {
		return nil, err
	}
	return &Service{config: config, app: built, api: api.New(built.Functions)}, nil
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
	shared, err := router.New(s.app.Log)
	if err != nil {
		return err
	}
	if len(s.app.Clusters)+len(s.app.Clouds) == 0 {
		s.app.Log.Info("no Kafka is configured, so letters arrive by HTTP only; endpoints.kafka or the command's --kafka HOST:PORT adds one")
	}
	for name, cluster := range s.app.Clusters {
		if err := shared.AddQueue("ingest/"+name, cluster.NewSubscriber(s.app.Store), s.app.Ingest, cluster.NewPoisonPublisher()); err != nil {
			return err
		}
	}
	for name, endpoint := range s.app.Clouds {
		if err := shared.AddQueue("ingest/"+name, endpoint.NewSubscriber(), s.app.Ingest, nil); err != nil {
			return err
		}
	}
	for _, pass := range s.app.Passes() {
		shared.AddTick(pass.Name, router.NewTicker(pass.Schedule), pass.Run)
	}
	s.app.AddConsumers(shared)
	return shared.Run(ctx)
}

// Close ends the connections. Call it after Run has returned.
func (s *Service) Close() error { return s.app.Close() }
