package e2e_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/functions/service"
	"github.com/redrive/redrive/internal/alert"
	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/tests/rig"
)

func alertsOf(c rig.Client) api.Alerts {
	return rig.Call[api.Alerts](c, http.StatusOK, "GET /v1/alerts", nil)
}

// awaitAlert returns once an evaluation that began after the call has found the rule firing.
func awaitAlert(c rig.Client, rule string) (found api.FiringAlert) {
	start := time.Now()
	rig.Eventually(c.TB, "the alert "+rule, func() bool {
		all := alertsOf(c)
		i := slices.IndexFunc(all.Alerts, func(a api.FiringAlert) bool { return a.Rule == rule })
		if i >= 0 {
			found = all.Alerts[i]
		}
		return i >= 0 && all.EvaluatedAt.After(start)
	})
	return found
}

func fired(t *testing.T, webhook *rig.Receiver) (rules []string) {
	for _, request := range webhook.Requests() {
		if notice := decode[alert.Notice](t, request.Body); notice.Status == alert.Firing {
			rules = append(rules, notice.Rule)
		}
	}
	return rules
}

func TestAnIncidentGivesOneNewGroupOneSpikeAndOneRegression(t *testing.T) {
	t.Parallel()
	webhook := rig.NewReceiver(t)
	s := newShop(t).alertTo(service.Channel{Type: "webhook", URL: webhook.URL})
	s.config.Alerts.Off = []string{"open-letters"}
	fail := func(count int, cause string) {
		records := make([]*kgo.Record, count)
		for i := range records {
			records[i] = causedBy(cause, time.Now().Add(-time.Hour*time.Duration(strings.Count(cause, "Old"))))
		}
		s.Produce(s.dlt, records...)
	}
	const b = "a.NewException: card private-words"
	fail(500, "a.OldException")
	s.start().AwaitCount(500)
	fail(1, b)
	group := awaitAlert(s.Client, "new-group").Group
	fail(1000, b)
	s.AwaitCount(1501)
	awaitAlert(s.Client, "spike")
	s.RunJob(object{"action": "drop", "select": object{"group": group}})
	fail(1, b)
	regression := awaitAlert(s.Client, "regression")
	assert.Contains(t, rig.Call[api.Group](s.Client, http.StatusOK, s.routeBehind(regression.Link), nil).Title, "private-words")
	rig.Eventually(t, "the notices", func() bool { return slices.Contains(fired(t, webhook), "regression") })
	s.Stop()
	assert.Equal(t, []string{"new-group", "spike", "regression"}, fired(t, webhook))
	for _, request := range webhook.Requests() {
		assert.NotContains(t, request.Body, "private")
	}
}

func TestAlertsCanBeMutedAndAcknowledgedOverHTTP(t *testing.T) {
	t.Parallel()
	webhook := rig.NewReceiver(t)
	s := newShop(t).alertTo(service.Channel{Type: "webhook", URL: webhook.URL})
	s.config.Alerts.Rules = []service.AlertRule{{Name: "large", Select: &service.Selection{Where: "value.amount > 100"}, Within: time.Hour}}
	s.start()
	s.Refused(http.StatusUnprocessableEntity, "a mute must end", "POST /v1/mutes", object{"rule": "large"})
	s.Refused(http.StatusUnprocessableEntity, "there is no rule", "POST /v1/mutes", object{"rule": "larg", "for": "1h"})
	s.Refused(http.StatusUnprocessableEntity, "name an alert", "POST /v1/mutes", object{"for": "1d"})
	mute := rig.Call[api.Mute](s.Client, http.StatusCreated, "POST /v1/mutes", object{"rule": "large", "for": "1d", "reason": "known"})
	s.Push(object{"value": object{"text": `{"amount": 500}`}})
	large := awaitAlert(s.Client, "large")
	assert.Equal(t, mute.Until, large.MutedUntil)
	assert.Len(t, rig.Call[api.LetterPage](s.Client, http.StatusOK, s.routeBehind(large.Link), nil).Letters, 1)
	assert.Empty(t, webhook.Requests())

	require.Equal(t, http.StatusNoContent, s.Do("DELETE /v1/mutes/"+mute.ID, nil).Status)
	assert.Equal(t, large.ID, decode[alert.Notice](t, webhook.Await(1)[0].Body).Alert)
	assert.NotZero(t, rig.Call[api.FiringAlert](s.Client, http.StatusOK, "POST /v1/alerts/"+large.ID+"/acknowledge", nil).AcknowledgedAt)
	s.Refused(http.StatusNotFound, "not firing", "POST /v1/alerts/other/acknowledge", nil)
	audit := s.Audit()
	assert.Equal(t, []string{"acknowledge", "unmute", "mute", "known"}, []string{audit[0].Action, audit[1].Action, audit[2].Action, audit[2].Reason})
}

func TestIntakeThatStandsStillAndAnOldLetterAlert(t *testing.T) {
	t.Parallel()
	s := newShop(t).alertTo()
	s.config.Alerts.StalledAfter, s.config.Alerts.MaxAge = time.Millisecond, time.Hour
	s.Produce(s.dlt, causedBy("a.B", time.Now().Add(-2*time.Hour)))
	stalled := awaitAlert(s.withoutIntake(), "stalled")
	assert.Equal(t, []any{s.dlt, int64(1)}, []any{stalled.Topic, stalled.Count})

	awaitAlert(s.start().Client, "oldest-letter")
	rig.Eventually(t, "the stall to clear", func() bool { return len(alertsOf(s.Client).Alerts) == 1 })
}
