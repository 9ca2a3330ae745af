// Package channel delivers alerts to the log, webhooks, Slack, PagerDuty, Alertmanager and email.
package channel

import (
	"context"
	"log/slog"

	"github.com/redrive/redrive/internal/alert"
	"github.com/redrive/redrive/internal/post"
)

func headline(n alert.Notice) string {
	if n.Status == alert.Resolved {
		return "Resolved: " + n.Summary
	}
	if n.Escalated {
		return "Not acknowledged: " + n.Summary
	}
	return n.Summary
}

// Log writes a warning when an alert fires, and information when it clears.
type Log struct {
	Logger *slog.Logger
}

// Send implements alert.Channel.
func (l Log) Send(ctx context.Context, notices []alert.Notice) error {
	for _, n := range notices {
		attrs := []any{"rule", n.Rule, "topic", n.Topic, "count", n.Count, "summary", n.Summary, "link", n.Link}
		if n.Status == alert.Resolved {
			l.Logger.InfoContext(ctx, "alert resolved", attrs...)
		} else {
			l.Logger.WarnContext(ctx, "alert firing", attrs...)
		}
	}
	return nil
}

// Webhook posts each notice as it is.
type Webhook struct {
	Receiver *post.Receiver
}

// OneAtATime implements alert.Serial.
func (Webhook) OneAtATime() {}

// Send implements alert.Channel.
func (w Webhook) Send(ctx context.Context, notices []alert.Notice) error {
	for _, n := range notices {
		if err := w.Receiver.Post(ctx, n.ID, n); err != nil {
			return err
		}
	}
	return nil
}
