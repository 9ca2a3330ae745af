package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"
	"golang.org/x/sync/errgroup"

	"github.com/redrive/redrive/internal/config"
)

const (
	// Long enough for a replay to a broker to be sent and recorded.
	shutdownTimeout = 25 * time.Second
	// This takes the longest expression in a URL, and a large token.
	maxHeaderBytes = 128 << 10
	// Further connections wait to be accepted.
	maxConnections = 4096
)

// ListenAddress refuses any but loopback when there are no credentials.
func (a *App) ListenAddress(listen string) (*net.TCPAddr, error) {
	listen = cmp.Or(listen, config.DefaultListen)
	address, err := net.ResolveTCPAddr("tcp", listen)
	if err != nil {
		return nil, fmt.Errorf("the listen address must be host:port: %w", err)
	}
	if !address.IP.IsLoopback() && !a.Auth.HasCredentials() {
		return nil, fmt.Errorf("%s can be reached from other machines, and no credentials are configured; set %s, or listen on %s",
			listen, config.TokenVariable, config.DefaultListen)
	}
	return address, nil
}

// Serve serves HTTP on the listener, which it closes, and runs the background work beside it. It returns
// once ctx has ended and both have finished what they had in hand.
func (a *App) Serve(ctx context.Context, listener net.Listener, handler http.Handler, run func(context.Context) error) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		MaxHeaderBytes:    maxHeaderBytes,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(a.Log.Handler(), slog.LevelWarn),
	}
	a.Log.Info("listening", "url", "http://"+listener.Addr().String())

	work, ctx := errgroup.WithContext(ctx)
	work.Go(func() error { return run(ctx) })
	work.Go(func() error {
		if err := server.Serve(netutil.LimitListener(listener, maxConnections)); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	work.Go(func() error {
		<-ctx.Done()
		a.Log.Info("finishing the work in hand")
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
		defer cancel()
		return server.Shutdown(ctx)
	})
	return work.Wait()
}
