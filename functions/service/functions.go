package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/redrive/redrive/internal/alert"
	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/internal/ingest"
	"github.com/redrive/redrive/internal/list"
	"github.com/redrive/redrive/internal/logs"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/queue/kafka"
	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/store"
)

// functions is the four functions, and the connections that they share.
type functions struct {
	served api.Functions
	// alert is nil when alerts are off.
	alert *alert.Handler

	store          *store.Repository
	clusters       map[string]*kafka.Endpoint
	sourcesChanged chan struct{}
}

// build checks all of the config before it opens the store, so that a mistake creates nothing.
func (f *functions) build(ctx context.Context, cfg *Config, o options) error {
	log := logs.Throttle(o.log)
	f.served = api.Functions{Log: log, Checks: map[string]func(context.Context) error{}}
	baseURL, err := url.Parse(strings.TrimSuffix(cmp.Or(cfg.PublicURL, "http://"+cmp.Or(cfg.Listen, defaultListen)), "/"))
	if cfg.PublicURL != "" && (err != nil || baseURL.Host == "" || baseURL.User != nil || baseURL.RawQuery != "") {
		return errors.New("publicURL must be a URL such as https://redrive.example.com")
	}
	baseURL = cmp.Or(baseURL, &url.URL{})
	f.served.BasePath = baseURL.Path

	authenticator, authErr := cfg.Auth.Authenticator()
	formats, formatsErr := cfg.FormatSet()
	// Alerts have a cooldown of their own, which the throttle must not lengthen.
	rules, channels, alertsErr := cfg.Alerts.Build(o.log)
	targets, targetsErr := f.connect(cfg, o)
	if err := errors.Join(authErr, formatsErr, alertsErr, targetsErr); err != nil {
		return err
	}
	resolver, err := cfg.Resolver(targets)
	if err != nil {
		return err
	}
	if err := f.openStore(ctx, cfg.Store); err != nil {
		return err
	}

	surveyors, defaultEndpoint := map[string]queue.Surveyor{}, config.DefaultEndpoint
	for name, cluster := range f.clusters {
		if surveyors[name] = cluster; len(f.clusters) == 1 {
			defaultEndpoint = name
		}
	}
	f.served.Auth = authenticator
	f.served.Ingest = ingest.New(ingest.Settings{Store: f.store, Formats: formats, Services: cfg.Services, DefaultEndpoint: defaultEndpoint, Log: log})
	f.served.Retry = &retry.Handler{Store: f.store, Resolver: resolver, Formats: formats, Now: time.Now, Log: log}
	f.served.List = &list.Handler{Store: f.store, Surveyors: surveyors}
	if enabled := cfg.Alerts.Enabled; enabled == nil || *enabled {
		f.alert = &alert.Handler{Store: f.store, List: f.served.List, Rules: rules, Channels: channels, BaseURL: baseURL.String(), Log: log}
	}
	return nil
}

// connect returns everywhere that a replay can go, by name.
func (f *functions) connect(cfg *Config, o options) (map[string]queue.Target, error) {
	clusters, err := cfg.KafkaEndpoints()
	if err != nil {
		return nil, err
	}
	f.clusters, f.sourcesChanged = map[string]*kafka.Endpoint{}, make(chan struct{}, 1)
	targets := map[string]queue.Target{}
	for _, settings := range clusters {
		settings.OnChange = func() {
			select {
			case f.sourcesChanged <- struct{}{}:
			default:
			}
		}
		cluster, err := kafka.NewEndpoint(settings, f.served.Log)
		if err != nil {
			return nil, fmt.Errorf("endpoint %s: %w", settings.Name, err)
		}
		f.clusters[settings.Name], targets[settings.Name] = cluster, cluster
		f.served.Checks["kafka (endpoint "+settings.Name+")"] = func(context.Context) error { return cluster.Health() }
	}

	var errs []error
	add := func(name string, target queue.Target, err error) {
		if targets[name] != nil {
			err = fmt.Errorf("two endpoints are named %q", name)
		}
		targets[name], errs = target, append(errs, err)
	}
	for _, callback := range cfg.Endpoints.HTTP {
		target, err := callback.Target()
		add(callback.Name, target, err)
	}
	for name, retrier := range o.retriers {
		add(name, retrierTarget(retrier), nil)
	}
	return targets, errors.Join(errs...)
}

func (f *functions) close() error {
	var errs []error
	for _, cluster := range f.clusters {
		errs = append(errs, cluster.Close())
	}
	if f.store != nil {
		errs = append(errs, f.store.Close())
	}
	return errors.Join(errs...)
}
