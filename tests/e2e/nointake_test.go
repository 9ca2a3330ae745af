package e2e_test

import (
	"context"
	"log/slog"
	"net/http/httptest"
	"sync"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/app"
	"github.com/redrive/redrive/internal/router"
	"github.com/redrive/redrive/tests/rig"
)

// withoutIntake runs all of Redrive but its reading of the sources.
func (s *shop) withoutIntake() rig.Client {
	log := slog.New(slog.NewTextHandler(s.t.Output(), nil))
	built, err := app.New(s.t.Context(), new(s.config), app.Options{Log: log})
	require.NoError(s.t, err)
	shared, err := router.New(log)
	require.NoError(s.t, err)
	for _, pass := range built.Passes() {
		shared.AddTick(pass.Name, router.NewTicker(pass.Schedule), pass.Run)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(s.t, shared.Run(ctx)) })
	server := httptest.NewServer(api.New(built.Functions))
	s.t.Cleanup(func() {
		server.Close()
		cancel()
		running.Wait()
		assert.NoError(s.t, built.Close())
	})
	return rig.Client{TB: s.t, URL: server.URL}
}
