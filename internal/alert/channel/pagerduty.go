package channel

import (
	"context"

	"github.com/redrive/redrive/internal/alert"
	"github.com/redrive/redrive/internal/post"
)

// PagerDutyURL is that of the Events API v2 outside the EU.
const PagerDutyURL = "https://events.pagerduty.com/v2/enqueue"

// PagerDuty triggers and resolves one incident for each alert.
type PagerDuty struct {
	Receiver   *post.Receiver
	RoutingKey string
	Severity   string
}

// OneAtATime implements alert.Serial.
func (PagerDuty) OneAtATime() {}

// Send implements alert.Channel.
func (p PagerDuty) Send(ctx context.Context, notices []alert.Notice) error {
	for _, n := range notices {
		event := map[string]any{"routing_key": p.RoutingKey, "dedup_key": n.Alert, "event_action": "resolve"}
		if n.Status == alert.Firing {
			event["event_action"], event["client"], event["client_url"] = "trigger", "Redrive", n.Link
			event["links"] = []map[string]string{{"href": n.Link, "text": "Open in Redrive"}}
			event["payload"] = map[string]any{
				"summary": n.Summary, "severity": p.Severity, "source": "redrive", "timestamp": n.At, "class": n.Rule,
				"custom_details": map[string]any{"topic": n.Topic, "group": n.Group, "count": n.Count},
			}
		}
		if err := p.Receiver.Post(ctx, "", event); err != nil {
			return err
		}
	}
	return nil
}
