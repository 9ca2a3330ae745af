// Package logs keeps an outage from flooding the log.
package logs

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"sync"
	"time"
)

const (
	repeatAfter   = 30 * time.Second
	maxRemembered = 1000
)

var digits = regexp.MustCompile(`\d+`)

// Throttle returns a logger that gives the same warning or error at most twice a minute.
// Digits in the "error" attribute, such as a port's, do not make a record another one.
func Throttle(log *slog.Logger) *slog.Logger {
	return slog.New(&throttle{Handler: log.Handler(), seen: &memory{at: map[string]time.Time{}}})
}

type throttle struct {
	slog.Handler
	scope string
	seen  *memory
}

type memory struct {
	mu sync.Mutex
	at map[string]time.Time
}

func (t *throttle) Handle(ctx context.Context, record slog.Record) error {
	if record.Level >= slog.LevelWarn {
		key := t.scope + record.Message
		record.Attrs(func(attr slog.Attr) bool {
			if attr.Key == "error" {
				key += digits.ReplaceAllString(attr.String(), "")
			} else {
				key += attr.String()
			}
			return true
		})
		if t.seen.isRecent(key, record.Time) {
			return nil
		}
	}
	return t.Handler.Handle(ctx, record)
}

func (t *throttle) WithAttrs(attrs []slog.Attr) slog.Handler {
	return &throttle{t.Handler.WithAttrs(attrs), t.scope + fmt.Sprint(attrs), t.seen}
}

func (t *throttle) WithGroup(name string) slog.Handler {
	return &throttle{t.Handler.WithGroup(name), t.scope + name, t.seen}
}

func (m *memory) isRecent(key string, now time.Time) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if now.Sub(m.at[key]) < repeatAfter {
		return true
	}
	if len(m.at) == maxRemembered {
		clear(m.at)
	}
	m.at[key] = now
	return false
}
