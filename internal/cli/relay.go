package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/app"
	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/internal/router"
)

// relay has melp's flags and variables.
type relay struct {
	File            string         `short:"f" env:"CONFIG"    default:"melp.yaml" placeholder:"FILE" help:"YAML file with the endpoints, producers and consumers (default melp.yaml)."`
	Port            uint16         `short:"p" env:"HTTP_PORT" default:"10000"     placeholder:"PORT" help:"HTTP port, on all interfaces (default 10000)."`
	Listen          string         `placeholder:"HOST[:PORT]" help:"Listen on this address alone."`
	ReconnectDelay  *time.Duration `env:"RECONNECT_DELAY"  placeholder:"TIME" help:"The wait before a record that failed is delivered again, from 1s to 2m (default 10s)."`
	ReconnectJitter *time.Duration `env:"RECONNECT_JITTER" placeholder:"TIME" help:"The most that is added to that wait (default 2s)."`
	LogLevel        string         `short:"l" aliases:"loglevel" env:"LOGLEVEL" placeholder:"LEVEL" help:"debug, info (default), warn or error; or 1 to 8."`
	Relax           bool           `env:"RELAX,CONFIG_RELAX" help:"Allow unknown keys in the file."`
	AllowStop       bool           `env:"ALLOW_STOP"         help:"Let GET /stop from loopback end the process."`
	DryRun          bool           `help:"Check the file, and exit."`
	Memory          `embed:""`
}

func (r *relay) Run(ctx context.Context) (err error) {
	cfg, err := config.ReadFileWith(r.File, config.Reading{Relaxed: r.Relax})
	if err != nil {
		return err
	}
	cfg.ReconnectDelay, cfg.ReconnectJitter = cmp.Or(r.ReconnectDelay, cfg.ReconnectDelay), cmp.Or(r.ReconnectJitter, cfg.ReconnectJitter)
	cfg.Log.Level = cmp.Or(levelNamed(r.LogLevel), cfg.Log.Level)
	log, err := config.NewLogger(cfg.Log, os.Stderr)
	if err != nil {
		return err
	}
	r.limit(log)
	built, err := app.NewRelay(&cfg, log)
	if err != nil {
		return fmt.Errorf("%s: %w", r.File, err)
	}
	defer func() { err = errors.Join(err, built.Close()) }()
	delay, jitter := config.Reconnect(&cfg)
	log.Info("read the file", "producers", len(built.Relay.Producers), "consumers", len(built.Relay.Consumers), "reconnectDelay", delay, "reconnectJitter", jitter)
	log.Debug("the address to listen on", "address", r.address())
	if r.DryRun {
		return nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", r.address())
	if err != nil {
		return fmt.Errorf("%w; --port and --listen take another address", err)
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	options := api.RelayOptions{GoMetrics: cfg.Metrics.Go, ProcessMetrics: cfg.Metrics.Process}
	if r.AllowStop {
		options.Stop = stop
	}
	return built.Serve(ctx, listener, api.NewRelay(built.Functions, options), func(ctx context.Context) error {
		if len(built.Relay.Consumers) == 0 {
			return nil
		}
		shared, err := router.New(built.Log)
		if err != nil {
			return err
		}
		built.AddConsumers(shared)
		return shared.Run(ctx)
	})
}

func (r *relay) address() string {
	if _, _, err := net.SplitHostPort(r.Listen); err == nil {
		return r.Listen
	}
	return net.JoinHostPort(strings.Trim(r.Listen, "[]"), strconv.Itoa(int(r.Port)))
}

// levelNamed turns melp's numbers and further names into ours.
func levelNamed(level string) string {
	if number, err := strconv.Atoi(level); err == nil {
		return []string{"error", "warn", "info", "info", "debug"}[min(max(number, 3), 7)-3]
	}
	return cmp.Or(map[string]string{"trace": "debug", "warning": "warn", "fatal": "error", "panic": "error"}[strings.ToLower(level)], level)
}
