// Package app builds the four functions from a config. The binary and the Lambda functions differ
// only in what they feed them.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"github.com/redrive/redrive/internal/job"
	"github.com/redrive/redrive/internal/recovery"
	"github.com/redrive/redrive/internal/retention"
	"github.com/redrive/redrive/internal/search"
	"github.com/redrive/redrive/internal/transfer"

	"github.com/redrive/redrive/internal/alert"
	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/internal/ingest"
	"github.com/redrive/redrive/internal/list"
	"github.com/redrive/redrive/internal/logs"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/queue/cloud"
	"github.com/redrive/redrive/internal/queue/kafka"
	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/store"
)

// App is the four functions, and the connections that they share.
type App struct {
	api.Functions
	Store *store.Repository
	// StoreName is its location, without the secrets.
	StoreName string
	Clusters  map[string]*kafka.Endpoint
	Clouds    map[string]*cloud.Endpoint

	hasAlerts      bool
	retention      *retention.Handler
	sourcesChanged chan struct{}
}

// Options are what a config cannot hold.
type Options struct {
	Log *slog.Logger
	// Targets are further endpoints, by name.
	Targets map[string]queue.Target
	// Openers are the drivers that the program links, by URL scheme.
	Openers map[string]cloud.Opener
	// IsDelivered and DeliveredTopics are as in kafka.Config.
	IsDelivered     bool
	DeliveredTopics []string
	// OpenSQLite is nil in a program that does not link SQLite.
	OpenSQLite sqliteOpener
	// LeaveStoreUntried is for a caller that goes on though the store cannot be used.
	LeaveStoreUntried bool
}

// New checks the config and the store. A store or a broker that is only down is no error.
func New(ctx context.Context, cfg *config.Config, o Options) (*App, error) {
	a := &App{}
	if err := a.build(ctx, cfg, o); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// build checks all of the config before it opens the store, so that a mistake creates nothing.
func (a *App) build(ctx context.Context, cfg *config.Config, o Options) error {
	log := logs.Throttle(o.Log)
	a.Functions = api.Functions{Log: log, Checks: map[string]func(context.Context) error{}}
	baseURL, err := url.Parse(strings.TrimSuffix(cmp.Or(cfg.PublicURL, "http://"+cmp.Or(cfg.Listen, config.DefaultListen)), "/"))
	if cfg.PublicURL != "" && (err != nil || baseURL.Host == "" || baseURL.User != nil || baseURL.RawQuery != "") {
		return errors.New("publicURL must be a URL such as https://redrive.example.com")
	}
	baseURL = cmp.Or(baseURL, &url.URL{})
	a.BasePath = baseURL.Path

	authenticator, authErr := config.NewAuthenticator(cfg.Auth)
	formats, formatsErr := config.FormatSet(cfg)
	// Alerts have a cooldown of their own, which the throttle must not lengthen.
	rules, channels, alertsErr := config.BuildAlerts(cfg.Alerts, o.Log)
	targets, targetsErr := a.connect(ctx, cfg, o)
	registries, registriesErr := config.Registries(cfg)
	keep, archive, retentionErr := config.BuildRetention(cfg.Retention)
	if err := errors.Join(authErr, formatsErr, alertsErr, targetsErr, registriesErr, retentionErr); err != nil {
		return err
	}
	// On Lambda nothing keeps running, so a consumer only takes the replays of its dead letters.
	relayRoutes, relayErr := a.buildRelay(cfg, targets, !o.IsDelivered)
	resolver, resolverErr := config.NewResolver(cfg, targets)
	recoveryRules, recoveryErr := config.RecoveryRules(cfg, targets)
	if err := errors.Join(relayErr, resolverErr, recoveryErr); err != nil {
		return err
	}
	resolver.Routes = append(resolver.Routes, relayRoutes...)
	if err := a.openStore(ctx, cfg.Store, o); err != nil {
		return err
	}

	surveyors, defaultEndpoint := a.sources()
	searcher := &search.Searcher{Store: a.Store, Registries: registries}
	a.Auth = authenticator
	a.Ingest = ingest.New(ingest.Settings{Store: a.Store, Formats: formats, Services: cfg.Services, DefaultEndpoint: defaultEndpoint, Log: log})
	a.Retry = &retry.Handler{Store: a.Store, Resolver: resolver, Formats: formats, Now: time.Now, Log: log}
	a.List = &list.Handler{Store: a.Store, Search: searcher, Surveyors: surveyors}
	a.Jobs = job.New(job.Settings{Store: a.Store, Retry: a.Retry, List: a.List, Search: searcher, Log: log})
	a.Recovery = &recovery.Handler{Store: a.Store, Retry: a.Retry, Search: searcher, Rules: recoveryRules, Log: log}
	a.retention = &retention.Handler{Store: a.Store, Retry: a.Retry, Keep: keep, Archive: archive, Log: log}
	a.Transfer = &transfer.Handler{Store: a.Store, Search: searcher}
	a.Alerts = &alert.Handler{Store: a.Store, List: a.List, Rules: rules, Channels: channels, BaseURL: baseURL.String(), Log: log}
	a.hasAlerts = *cmp.Or(cfg.Alerts.Enabled, new(true))
	return nil
}

// sources returns the endpoints that are read, and the one that a pushed origin means if it names none.
func (a *App) sources() (surveyors map[string]queue.Surveyor, defaultEndpoint string) {
	surveyors, defaultEndpoint = map[string]queue.Surveyor{}, config.DefaultEndpoint
	for name, cluster := range a.Clusters {
		if surveyors[name] = cluster; len(a.Clusters) == 1 {
			defaultEndpoint = name
		}
	}
	for name, endpoint := range a.Clouds {
		if surveyors[name] = endpoint; len(a.Clusters)+len(a.Clouds) == 1 {
			defaultEndpoint = name
		}
	}
	return surveyors, defaultEndpoint
}

func kafkaCheck(endpoint string) string { return "kafka (endpoint " + endpoint + ")" }

func (a *App) connectKafka(cfg *config.Config, o Options) error {
	clusters, err := config.KafkaEndpoints(cfg)
	if err != nil {
		return err
	}
	a.Clusters, a.sourcesChanged = map[string]*kafka.Endpoint{}, make(chan struct{}, 1)
	for _, settings := range clusters {
		settings.IsDelivered, settings.DeliveredTopics = o.IsDelivered, o.DeliveredTopics
		settings.OnChange = func() {
			select {
			case a.sourcesChanged <- struct{}{}:
			default:
			}
		}
		cluster, err := kafka.NewEndpoint(settings, a.Log)
		if err != nil {
			return fmt.Errorf("endpoint %s: %w", settings.Name, err)
		}
		a.Clusters[settings.Name], a.Checks[kafkaCheck(settings.Name)] = cluster, cluster.Health
	}
	return nil
}

// connect returns everywhere that a replay can go, by name.
func (a *App) connect(ctx context.Context, cfg *config.Config, o Options) (map[string]queue.Target, error) {
	if err := a.connectKafka(cfg, o); err != nil {
		return nil, err
	}
	targets := map[string]queue.Target{}
	for name, cluster := range a.Clusters {
		targets[name] = cluster
	}

	var errs []error
	add := func(name string, target queue.Target, err error) {
		if targets[name] != nil {
			err = fmt.Errorf("two endpoints are named %q", name)
		}
		targets[name], errs = target, append(errs, err)
	}
	a.Clouds = map[string]*cloud.Endpoint{}
	for _, settings := range cfg.Endpoints.Cloud {
		endpoint, err := config.OpenCloud(ctx, settings, o.Openers, a.Log)
		if add(settings.Name, endpoint, err); err == nil {
			a.Clouds[settings.Name], a.Checks["queues (endpoint "+settings.Name+")"] = endpoint, endpoint.Health
		}
	}
	for _, callback := range cfg.Endpoints.HTTP {
		target, err := config.NewCallback(callback)
		add(callback.Name, target, err)
	}
	for name, target := range o.Targets {
		add(name, target, nil)
	}
	return targets, errors.Join(errs...)
}

// Close ends the connections.
func (a *App) Close() error {
	var errs []error
	for _, cluster := range a.Clusters {
		errs = append(errs, cluster.Close())
	}
	for _, endpoint := range a.Clouds {
		errs = append(errs, endpoint.Close())
	}
	if a.Store != nil {
		errs = append(errs, a.Store.Close())
	}
	return errors.Join(errs...)
}
