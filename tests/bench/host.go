//go:build real

package main

import (
	"context"
	"log"
	"os"
	"slices"
	"testing"
)

// host is as much of a test as it takes to start the tests' servers.
type host struct {
	testing.TB
	folder   string
	cleanups []func()
}

func (*host) Helper()                           {}
func (*host) Name() string                      { return "bench" }
func (*host) Failed() bool                      { return false }
func (*host) Context() context.Context          { return context.Background() }
func (*host) Errorf(format string, args ...any) { log.Panicf(format, args...) }
func (h *host) TempDir() string                 { return must(os.MkdirTemp(h.folder, "")) }
func (h *host) Cleanup(cleanup func())          { h.cleanups = append(h.cleanups, cleanup) }

func (h *host) close() {
	for _, cleanup := range slices.Backward(h.cleanups) {
		cleanup()
	}
}
