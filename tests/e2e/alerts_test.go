package e2e_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/alert"
	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/tests/rig"
)

func (s *shop) alertTo(channels ...config.Channel) *shop {
	s.config.PublicURL = "https://redrive.test"
	s.config.Alerts = config.Alerts{Every: 20 * time.Millisecond, Threshold: new(int64(1)), Channels: channels, Off: []string{"new-group"}}
	return s
}

func decode[T any](t *testing.T, text string) (value T) {
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

func TestTwoProcessesSendOneAlertAndARestartKeepsTheCooldown(t *testing.T) {
	t.Parallel()
	webhook := rig.NewReceiver(t)
	s := newShop(t).alertTo(config.Channel{Type: "webhook", URL: webhook.URL, Secret: "key"})
	s.fail(text("k", "card 4111"), text("k", "card 4111"))
	second := rig.Start(t, s.config)
	s.start()

	request := webhook.Await(1)[0]
	requireSigned(t, request, "key")
	fired := decode[alert.Notice](t, request.Body)
	assert.Equal(t, []any{alert.Firing, "open-letters", s.dlt, int64(2), "https://redrive.test/#/letters?source=" + s.dlt},
		[]any{fired.Status, fired.Rule, fired.Topic, fired.Count, fired.Link})
	assert.NotContains(t, request.Body, "4111")
	assert.Len(t, rig.Call[map[string][]any](s.Client, http.StatusOK, s.routeBehind(fired.Link), nil)["letters"], 2)

	second.Stop()
	s.Stop()
	assert.Equal(t, 1, strings.Count(s.Log.String()+second.Log.String(), `level=WARN msg="alert firing"`))
	second = rig.Start(t, s.config)
	s.start()
	// Another alert shows that evaluations have run since, with the first still firing.
	s.Push(minimal)
	s.Push(minimal)
	assert.Equal(t, "http", decode[alert.Notice](t, webhook.Await(2)[1].Body).Topic)

	s.Act("drop", 1, nil)
	cleared := decode[alert.Notice](t, webhook.Await(3)[2].Body)
	assert.Equal(t, []any{alert.Resolved, fired.Alert}, []any{cleared.Status, cleared.Alert})
	second.Stop()
	s.Stop()
	assert.Len(t, webhook.Requests(), 3)
}

func TestByDefaultMoreThanTenLettersLogAWarningUnlessAlertsAreOff(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.config.Alerts.Enabled = new(false)
	ten := s.Topic("ten.DLT", 1)
	s.Produce(ten, standard(0, 10)...)
	s.Produce(s.dlt, standard(0, 11)...)
	s.start().AwaitCount(21)
	s.Stop()
	s.start().AwaitSource(s.dlt, caughtUp)
	s.Stop()
	assert.NotContains(t, s.Log.String(), "alert")

	s.config.Alerts = config.Alerts{}
	s.start()
	rig.Eventually(t, "the warning", func() bool {
		return s.Log.Has(`level=WARN msg="alert firing" rule=open-letters topic=` + s.dlt + " count=11")
	})
	s.Stop()
	assert.Equal(t, 1, strings.Count(s.Log.String(), "alert firing"))
}

func TestAChannelThatFailsIsTriedAgainAndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	hanging, failing, working := rig.NewReceiver(t), rig.NewReceiver(t), rig.NewReceiver(t)
	release := make(chan struct{})
	hanging.Answer(func(http.ResponseWriter, *http.Request) { <-release })
	failing.Answer(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
	s := newShop(t).alertTo(
		config.Channel{Type: "webhook", Name: "hanging", URL: hanging.URL},
		config.Channel{Type: "webhook", Name: "failing", URL: failing.URL + "/hunter2"},
		config.Channel{Type: "webhook", Name: "working", URL: working.URL},
	).start()
	defer close(release)

	s.Push(minimal)
	s.Push(minimal)
	hanging.Await(1)
	failing.Await(1)
	working.Await(1)
	s.Act("drop", 1, nil)
	working.Await(2)
	assert.Len(t, hanging.Requests(), 1, "it is still hanging")

	failing.Answer(func(http.ResponseWriter, *http.Request) {})
	var requests []rig.Request
	rig.Eventually(t, "what it missed", func() bool {
		requests = failing.Requests()
		return decode[alert.Notice](t, requests[len(requests)-1].Body).Status == alert.Resolved
	})
	assert.Equal(t, requests[0].Body, requests[len(requests)-2].Body, "the same notice again, and then the next")
	assert.Contains(t, s.Log.String(), "channel=failing")
	assert.NotContains(t, s.Log.String(), "hunter2")
}

// The limits here are those of Slack's Block Kit reference, and of PagerDuty's Events API v2.
func TestSlackAndPagerDutyBodiesAreAsTheyDocument(t *testing.T) {
	t.Parallel()
	slack, pagerDuty := rig.NewReceiver(t), rig.NewReceiver(t)
	key := strings.Repeat("k", 32)
	s := newShop(t).alertTo(config.Channel{Type: "slack", URL: slack.URL}, config.Channel{Type: "pagerduty", URL: pagerDuty.URL, RoutingKey: key})
	longest := s.Create(s.Prefix+strings.Repeat("x", 249-len(s.Prefix+".DLT"))+".DLT", 1)
	s.Produce(longest, text("k", "1"), text("k", "2"))
	s.start()
	summary, link := longest+" has 2 open dead letters; the threshold is 1", "https://redrive.test/#/letters?source="+longest

	message := slack.Await(1)[0]
	assert.Equal(t, "application/json", message.Header.Get("Content-Type"))
	assert.Equal(t, object{
		"text": summary + " <" + link + "|Open in Redrive>",
		"blocks": []any{
			object{"type": "section", "text": object{"type": "plain_text", "text": summary}},
			object{"type": "section", "text": object{"type": "mrkdwn", "text": "<" + link + "|Open in Redrive>"}},
		},
	}, decode[object](t, message.Body))

	trigger := decode[struct {
		RoutingKey string `json:"routing_key"`
		DedupKey   string `json:"dedup_key"`
		Action     string `json:"event_action"`
		Links      []struct{ Href string }
		Payload    struct {
			Summary, Severity, Source string
			Timestamp                 time.Time
		}
	}](t, pagerDuty.Await(1)[0].Body)
	assert.Equal(t, []string{key, "trigger", summary, "warning", "redrive", link},
		[]string{trigger.RoutingKey, trigger.Action, trigger.Payload.Summary, trigger.Payload.Severity, trigger.Payload.Source, trigger.Links[0].Href})
	assert.WithinDuration(t, time.Now(), trigger.Payload.Timestamp, time.Minute)
	assert.Regexp(t, `^.{1,255}$`, trigger.DedupKey)
	assert.LessOrEqual(t, len(trigger.Payload.Summary), 1024)

	s.Act("drop", 1, nil)
	assert.Equal(t, object{"routing_key": key, "dedup_key": trigger.DedupKey, "event_action": "resolve"}, decode[object](t, pagerDuty.Await(2)[1].Body))
	assert.Contains(t, slack.Await(2)[1].Body, "Resolved: "+longest+" has 1 open dead letter;")
}

// routeBehind is what the dashboard asks for when it opens a link.
func (s *shop) routeBehind(link string) string {
	return "GET /v1" + strings.TrimPrefix(link, s.config.PublicURL+"/#")
}
