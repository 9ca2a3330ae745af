package channel

import (
	"context"
	"time"

	"github.com/redrive/redrive/internal/alert"
	"github.com/redrive/redrive/internal/post"
)

// AlertmanagerPath is where Alertmanager takes alerts.
const AlertmanagerPath = "/api/v2/alerts"

// Alertmanager keeps alerts active there for as long as they fire here.
type Alertmanager struct {
	Receiver *post.Receiver
	Severity string
	// Every is the time between evaluations.
	Every time.Duration
}

// Forgets implements alert.Forgetful: Alertmanager keeps alerts in memory, and ends those that it stops hearing of.
func (Alertmanager) Forgets() {}

// Send implements alert.Channel.
func (a Alertmanager) Send(ctx context.Context, notices []alert.Notice) error {
	alerts := make([]map[string]any, len(notices))
	for i, n := range notices {
		// A few missed evaluations must not end an alert.
		endsAt := time.Now().Add(max(4*a.Every, 5*time.Minute))
		if n.Status == alert.Resolved {
			endsAt = n.At
		}
		labels := map[string]string{"alertname": "redrive-" + n.Rule, "severity": a.Severity, "redrive_alert": n.Alert}
		for name, value := range map[string]string{"endpoint": n.Endpoint, "topic": n.Topic, "group": n.Group} {
			if value != "" {
				labels[name] = value
			}
		}
		alerts[i] = map[string]any{
			"labels": labels, "annotations": map[string]string{"summary": n.Summary},
			"startsAt": n.Since, "endsAt": endsAt, "generatorURL": n.Link,
		}
	}
	return a.Receiver.Post(ctx, "", alerts)
}
