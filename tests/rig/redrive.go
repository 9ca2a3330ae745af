package rig

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/functions/service"
	"github.com/redrive/redrive/tests/servers"
)

// Redrive is a running Redrive.
type Redrive struct {
	Client
	Log *Log
	// Stop shuts it down in good order.
	Stop func()
}

// Config returns settings for a new store in Redis, reading the test's own dead-letter topics.
func (k *Kafka) Config() service.Config {
	return service.Config{Store: servers.Redis(k.tb), Kafka: []string{k.Address}, Topics: []string{k.Prefix + "*.DLT"}}
}

// Start runs Redrive in this process until the test ends.
func Start(tb testing.TB, config service.Config, options ...service.Option) *Redrive {
	tb.Helper()
	config.Listen = "127.0.0.1:0"
	log := &Log{}
	logger := slog.New(slog.NewTextHandler(io.MultiWriter(log, tb.Output()), nil))
	s, err := service.New(tb.Context(), config, append(options, service.WithLogger(logger))...)
	require.NoError(tb, err)
	listener, err := s.Listen()
	require.NoError(tb, err)

	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- s.Serve(ctx, listener) }()
	stop := sync.OnceFunc(func() {
		cancel()
		require.NoError(tb, <-ended)
		require.NoError(tb, s.Close())
	})
	tb.Cleanup(stop)
	return &Redrive{Client: Client{TB: tb, URL: "http://" + listener.Addr().String()}, Log: log, Stop: stop}
}

// Log is output that can be read while it is written.
type Log struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

// Has reports whether the words have been written.
func (l *Log) Has(words string) bool { return strings.Contains(l.String(), words) }

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
