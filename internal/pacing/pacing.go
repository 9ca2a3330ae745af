// Package pacing waits.
package pacing

import (
	"context"
	"time"
)

// Sleep reports whether it slept to the end, with ctx still going.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// WithGrace returns a context that ends a while after ctx does, so that work which has begun can finish.
func WithGrace(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		Sleep(later, grace)
		cancel()
	})
	return later, func() {
		stop()
		cancel()
	}
}
