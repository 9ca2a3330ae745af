// Package service builds Redrive's functions from a config, and runs them in one process.
package service

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/internal/ingest"
	"github.com/redrive/redrive/internal/list"
	"github.com/redrive/redrive/internal/logs"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/queue/kafka"
	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/router"
	"github.com/redrive/redrive/internal/store"
)

const (
	reclaimEvery = 5 * time.Second
	surveyEvery  = 2 * time.Second
	startTimeout = 10 * time.Second
)

// Config is every setting. Its zero value is a working one.
type Config = config.Config

// Service is Redrive: an HTTP handler, and background work that Run does.
type Service struct {
	config    Config
	log       *slog.Logger
	store     *store.Repository
	endpoints map[string]*kafka.Endpoint
	api       *api.API
}

// New checks the config and the store. A store or a broker that is only down is no error: the
// service waits for it, and /readyz says so.
func New(ctx context.Context, cfg Config, log *slog.Logger) (*Service, error) {
	s := &Service{config: cfg, log: logs.Throttle(log), endpoints: map[string]*kafka.Endpoint{}}
	if err := s.build(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Service) build(ctx context.Context) (err error) {
	functions := api.Functions{Log: s.log, Checks: map[string]func(context.Context) error{}}
	if functions.Auth, err = s.config.Auth.Authenticator(); err != nil {
		return err
	}
	formats, err := s.config.FormatSet()
	if err != nil {
		return err
	}
	if err := s.connectEndpoints(); err != nil {
		return err
	}
	targets, surveyors := map[string]queue.Target{}, map[string]queue.Surveyor{}
	defaultEndpoint := config.DefaultEndpoint
	for name, endpoint := range s.endpoints {
		targets[name], surveyors[name] = endpoint, endpoint
		functions.Checks["kafka (endpoint "+name+")"] = func(context.Context) error { return endpoint.Health() }
		if len(s.endpoints) == 1 {
			defaultEndpoint = name
		}
	}
	resolver, err := s.config.Resolver(targets)
	if err != nil {
		return err
	}
	storeKind, err := s.openStore(ctx)
	if err != nil {
		return err
	}
	functions.Checks[storeKind+" (store)"] = func(ctx context.Context) error {
		_, _, err := s.store.Identify(ctx)
		return err
	}

	functions.Ingest = ingest.New(ingest.Settings{
		Store: s.store, Formats: formats, Services: s.config.Services, DefaultEndpoint: defaultEndpoint, Log: s.log,
	})
	functions.Retry = &retry.Handler{Store: s.store, Resolver: resolver, Formats: formats, Now: time.Now, Log: s.log}
	functions.List = &list.Handler{Store: s.store, Surveyors: surveyors}
	s.api = api.New(functions)
	return nil
}

func (s *Service) connectEndpoints() error {
	configs, err := s.config.KafkaEndpoints()
	if err != nil {
		return err
	}
	for _, c := range configs {
		endpoint, err := kafka.NewEndpoint(c, s.log)
		if err != nil {
			return fmt.Errorf("endpoint %s: %w", c.Name, err)
		}
		s.endpoints[c.Name] = endpoint
	}
	return nil
}

// Handler returns the HTTP API.
func (s *Service) Handler() http.Handler { return s.api }

// Run reads the sources and does the background work. It returns once ctx has ended and the work
// in hand is finished.
func (s *Service) Run(ctx context.Context) error {
	shared, err := router.New(s.log)
	if err != nil {
		return err
	}
	if len(s.endpoints) == 0 {
		s.log.Info("no Kafka is configured, so letters arrive by HTTP only; --kafka HOST:PORT adds one")
	}
	for name, endpoint := range s.endpoints {
		if err := shared.AddQueue("ingest/"+name, endpoint.NewSubscriber(s.store), s.api.Ingest, endpoint.NewPoisonPublisher()); err != nil {
			return err
		}
	}
	shared.AddTick("retry", reclaimEvery, func(ctx context.Context) error {
		_, err := s.api.Retry.Reclaim(ctx)
		return err
	})
	shared.AddTick("list", surveyEvery, s.api.List.Survey)
	return shared.Run(ctx)
}

// Close ends the connections. Call it after Run has returned.
func (s *Service) Close() error {
	var errs []error
	for _, endpoint := range s.endpoints {
		errs = append(errs, endpoint.Close())
	}
	if s.store != nil {
		errs = append(errs, s.store.Close())
	}
	return errors.Join(errs...)
}
