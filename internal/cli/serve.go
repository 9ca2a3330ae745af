package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	goredis "github.com/redis/go-redis/v9"

	"github.com/redrive/redrive/functions/service"
	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/internal/demo"
)

type serve struct {
	config.Flags `embed:""`
	Memory       `embed:""`
	Demo         bool `env:"REDRIVE_DEMO" help:"Run a broker and a shop whose consumers fail, on a temporary store."`
}

func (*serve) Help() string {
	return `Examples:

	redrive serve --demo
	redrive serve --kafka localhost:9092 --store redis://localhost:6379`
}

func (s *serve) Run(ctx context.Context) (err error) {
	cfg, err := s.Load()
	if err != nil {
		return err
	}
	log, err := config.NewLogger(cfg.Log, os.Stderr)
	if err != nil {
		return err
	}
	goredis.SetLogger(redisLogger{log})
	s.limit(log)

	var shop *demo.Demo
	if s.Demo {
		if shop, err = demo.Start(ctx); err != nil {
			return fmt.Errorf("start the demo: %w", err)
		}
		defer func() { err = errors.Join(err, shop.Close()) }()
		if cfg.Store != "" || len(cfg.Kafka)+len(cfg.Endpoints.Kafka) > 0 {
			log.Warn("the demo has a store and a broker of its own, and leaves the configured ones alone")
		}
		cfg = service.Config{Listen: cfg.Listen, PublicURL: cfg.PublicURL, Auth: cfg.Auth, Store: shop.Store, Kafka: shop.Brokers}
		cfg.Alerts.Every = demo.AlertsEvery
	}

	redrive, err := service.New(ctx, cfg, service.WithLogger(log))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, redrive.Close()) }()
	listener, err := redrive.Listen()
	if err != nil {
		return err
	}
	if shop != nil {
		fmt.Fprint(os.Stdout, shop.Guide("http://"+listener.Addr().String()))
	}
	return redrive.Serve(ctx, listener)
}

// redisLogger keeps go-redis from writing lines of its own format. What matters comes back as errors.
type redisLogger struct {
	log *slog.Logger
}

func (r redisLogger) Printf(ctx context.Context, format string, args ...any) {
	r.log.DebugContext(ctx, "go-redis", "message", fmt.Sprintf(format, args...))
}
