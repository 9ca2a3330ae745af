package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/redrive/redrive/internal/config"
)

const (
	// Long enough for a replay under way to be sent and recorded.
	shutdownTimeout = 25 * time.Second
)

// Listen opens the configured address. Without credentials it refuses any but loopback.
func (s *Service) Listen() (net.Listener, error) {
	listen := cmp.Or(s.config.Listen, config.DefaultListen)
	address, err := net.ResolveTCPAddr("tcp", listen)
	if err != nil {
		return nil, fmt.Errorf("the listen address must be host:port: %w", err)
	}
	if !address.IP.IsLoopback() && !s.api.Auth.HasCredentials() {
		return nil, fmt.Errorf("%s can be reached from other machines, and no credentials are configured; set %s, or listen on %s",
			listen, config.TokenVariable, config.DefaultListen)
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; --listen takes another address", err)
	}
	return listener, nil
}

// Serve does what Run does, and serves the API on the listener, which it closes.
func (s *Service) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           s.api,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(s.app.Log.Handler(), slog.LevelWarn),
	}
	s.app.Log.Info("listening", "url", "http://"+listener.Addr().String())

	work, ctx := errgroup.WithContext(ctx)
	work.Go(func() error { return s.Run(ctx) })
	work.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	work.Go(func() error {
		<-ctx.Done()
		s.app.Log.Info("finishing the work in hand")
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
		defer cancel()
		return server.Shutdown(ctx)
	})
	return work.Wait()
}
