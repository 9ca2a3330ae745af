package e2e_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/functions/service"
	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
)

const (
	pushRoute = "POST /v1/letters"
	minimal   = `{"value": {"text": "v"}}`
)

func withoutKafka(t *testing.T, auth config.Auth) *rig.Redrive {
	return rig.Start(t, service.Config{Store: servers.Redis(t), Auth: auth})
}

func TestAPushIsNewUnlessItRepeatsAKey(t *testing.T) {
	t.Parallel()
	r := withoutKafka(t, config.Auth{})
	assert.Equal(t, "/v1/letters/1", r.Do(pushRoute, minimal).Header.Get("Location"))
	assert.EqualValues(t, 2, r.Push("\uFEFF"+minimal).ID)

	once := r.With("Idempotency-Key", "once")
	first := once.Push(minimal)
	r.Act("drop", first.ID, nil)
	again := once.Push(`{"value": {"base64": "dg"}, "failure": {"message": "worded anew"}}`)
	assert.Equal(t, []any{first.ID, "dropped"}, []any{again.ID, again.State})
	once.Refused(http.StatusUnprocessableEntity, "different message", pushRoute, `{"value": {"text": "w"}}`)
	r.AwaitCount(3)
	r.Refused(http.StatusUnprocessableEntity, "--kafka", rig.Action("replay", 1), object{"to": "orders"})
}

func TestAPushTakesFromItsHeadersWhatItDoesNotSay(t *testing.T) {
	t.Parallel()
	l := withoutKafka(t, config.Auth{}).Push(`{"value": null, "origin": {"service": "billing"}, "headers": [
		{"name": "topic_poisoned", "value": {"text": "orders"}}, {"name": "reason_poisoned", "value": {"text": "timeout"}}]}`)
	assert.Equal(t, []string{"http", "orders", "billing", "timeout"}, []string{l.Source.Topic, l.Origin.Topic, l.Origin.Service, l.Failure.Message})
}

func TestBadInputIsNamedAndNotEchoed(t *testing.T) {
	t.Parallel()
	r := withoutKafka(t, config.Auth{})
	r.Push(minimal)
	for _, c := range []struct {
		route, body string
		status      int
		words       string
	}{
		{pushRoute, `{"value": {"text": "4111"`, 400, "unexpected EOF"},
		{pushRoute, `{"key": {"text": "4111"}}`, 422, "value"},
		{pushRoute, `{"value": "4111"}`, 422, "body.value"},
		{pushRoute, `{"value": {"text": "4111"}, "orign": {}}`, 422, "body.orign"},
		{pushRoute, `{"value": {"text": "4111", "base64": "AA=="}}`, 422, "either"},
		{pushRoute, `{"value": {}}`, 422, "either"},
		{pushRoute, `{"value": {"text": "4111", "truncated": true}}`, 422, "shortened"},
		{pushRoute, `{"value": null, "headers": [{"name": "a", "value": {"base64": "4111!"}}]}`, 422, "body.headers[0]"},
		{pushRoute, "{\"value\": {\"text\": \"4111\xe9\"}}", 400, "invalid UTF-8"},
		{pushRoute, `{"value": {"text": "4111\ud83d"}}`, 400, "surrogate"},
		{pushRoute, `{"value": {"text": "4111"}, "value": null}`, 400, "duplicate"},
		{pushRoute, `{"value": null, "origin": {"partition": 4111000000000}}`, 422, "partition"},
		{"POST /v1/letters/1/replay", `{"too": "4111"}`, 422, "body.too"},
		{"POST /v1/letters/1/replay", `{"to": ""}`, 422, "body.to"},
		{"POST /v1/letters/1/drop", `{"reason": "` + strings.Repeat("4111", 20000) + `"}`, 413, "too large"},
		{"GET /v1/letters?stat=all", "", 422, "query.stat"},
		{"GET /v1/letters?state=closed", "", 422, "query.state"},
		{"GET /v1/letters?topic=", "", 422, "query.topic"},
		{"GET /v1/letters?topic=a&topic=b", "", 422, "more than once"},
		{"GET /v1/letters?topic=a;b", "", 422, "malformed"},
		{"GET /v1/letters?since=yesterday", "", 422, "query.since"},
		{"GET /v1/letters?limit=1001", "", 422, "query.limit"},
		{"GET /v1/letters?cursor=!", "", 422, "cursor"},
		{"GET /v1/letters/abc", "", 422, "path.id"},
		{"GET /v1/letters/2", "", 404, "no such letter: 2"},
		{"GET /v1/letter", "", 404, "/docs"},
		{"GET /v1/letters/1/drop", "", 405, "/docs"},
	} {
		r.Refused(c.status, c.words, c.route, c.body)
		assert.NotContains(t, r.Do(c.route, c.body).Body, `"value":`, c.body)
	}
	assert.Equal(t, []string{"failed"}, rig.Events(r.Get(1)))
	assert.Equal(t, `\ud83d😀`, *r.Push(`{"value": {"text": "\\ud83d\ud83d\ude00"}}`).Value.Text)
	assert.Equal(t, "v", *r.With("Content-Type", "application/x-www-form-urlencoded").Push(`{"Value": {"Text": "v"}}`).Value.Text)
	assert.Empty(t, r.List("until=0001-01-01T00:00:00Z"))
	assert.Len(t, r.List("since=2020-01-01T00:00:00+02:00"), 3)
}

func TestEachRoleMayDoWhatItShould(t *testing.T) {
	t.Parallel()
	var auth config.Auth
	for _, role := range []string{"producer", "viewer", "operator", "admin"} {
		auth.Tokens = append(auth.Tokens, config.Token{Name: "a " + role, Token: "token-of-" + role, Role: service.Role(role)})
	}
	r := withoutKafka(t, auth)
	as := func(role string) rig.Client { return r.With("Authorization", "Bearer token-of-"+role) }
	const readers, operators, anyone = "viewer operator admin", "operator admin", ""
	allowed := map[string]string{
		"POST /v1/letters": "producer operator admin",
		"GET /v1/letters":  readers, "GET /v1/letters/{id}": readers, "GET /v1/stats": readers, "GET /metrics": readers,
		"POST /v1/letters/{id}/replay": operators, "POST /v1/letters/{id}/drop": operators, "POST /v1/letters/{id}/restore": operators,
		"POST /dlq/push": "producer operator admin", "GET /dlq/all": readers, "GET /dlq/find/{id}": readers, "GET /dlq/retry/{id}": operators,
		"GET /api/dlq/stats": readers, "GET /api/dlq/stats/{dltTopic}": readers, "GET /api/dlq/inspect/{dltTopic}": readers,
		"POST /api/dlq/reprocess": operators, "POST /api/dead-letters": "producer operator admin",
		"GET /api/dead-letters": readers, "GET /api/dead-letters/{id}": readers,
		"POST /api/dead-letters/{id}": operators, "DELETE /api/dead-letters/{id}": operators,
		"POST /v1/letters/{id}/preview": operators, "GET /v1/groups": readers, "GET /v1/groups/{id}": readers,
		"POST /v1/jobs": operators, "GET /v1/jobs": readers, "GET /v1/jobs/{id}": readers, "GET /v1/jobs/{id}/letters": readers,
		"POST /v1/jobs/{id}/start": operators, "POST /v1/jobs/{id}/pause": operators, "POST /v1/jobs/{id}/resume": operators, "POST /v1/jobs/{id}/cancel": operators,
		"GET /v1/rules": readers, "GET /v1/rules/{id}/preview": readers, "GET /v1/audit": readers, "GET /v1/export": readers, "POST /v1/import": "admin",
		"GET /v1/alerts": readers, "POST /v1/alerts/{id}/acknowledge": operators, "POST /v1/mutes": operators, "DELETE /v1/mutes/{id}": operators,
		"GET /healthz": anyone, "GET /readyz": anyone, "GET /v1/session": anyone, "POST /v1/session/begin": anyone, "POST /v1/session/finish": anyone,
	}
	for path, methods := range rig.Call[struct{ Paths map[string]object }](r.Client, http.StatusOK, "GET /openapi.json", nil).Paths {
		for method := range methods {
			route := strings.ToUpper(method) + " " + path
			if route == "POST /send/{id}" {
				// A producer has credentials of its own, which the relay's tests try.
				continue
			}
			roles, listed := allowed[route]
			require.True(t, listed, "say who may call %s", route)
			route = regexp.MustCompile(`\{\w+\}`).ReplaceAllString(route, "999")
			if roles == anyone {
				assert.Equal(t, map[string]int{"get": http.StatusOK, "post": http.StatusBadRequest}[method], r.Do(route, nil).Status, route)
				continue
			}
			for _, stranger := range []rig.Client{r.Client, as("nobody")} {
				refusal := stranger.Do(route, nil)
				assert.Equal(t, []any{http.StatusUnauthorized, "Bearer"}, []any{refusal.Status, refusal.Header.Get("WWW-Authenticate")}, route)
			}
			for _, token := range auth.Tokens {
				status := as(string(token.Role)).Do(route, nil).Status
				assert.Equal(t, strings.Contains(roles, string(token.Role)), status != http.StatusForbidden, "%s as %s: %d", route, token.Role, status)
				assert.NotEqual(t, http.StatusUnauthorized, status)
			}
		}
	}

	purge := as("admin").Plan(object{"action": "purge", "select": object{"state": "all"}})
	as("operator").Refused(http.StatusForbidden, "admin", rig.JobCommand("start", purge.ID), nil)
	as("operator").Command("cancel", purge.ID)

	l := as("operator").Act("drop", as("producer").Push(minimal).ID, nil)
	assert.Equal(t, []string{"a producer", "a operator"}, []string{l.History[0].By, l.History[1].By})
	assert.NotContains(t, r.Log.String(), "token-of")
}

func TestAPageOfAnotherSiteCanNeitherReadNorAct(t *testing.T) {
	t.Parallel()
	r := withoutKafka(t, config.Auth{Hosts: config.List{"redrive.test"}})
	r.Push(minimal)
	for _, page := range []rig.Client{
		r.With("Sec-Fetch-Site", "cross-site"), r.With("Sec-Fetch-Site", "same-site"),
		r.With("Origin", "https://other.test"), r.With("Origin", "null"), r.With("Referer", "http://127.0.0.1:1/page"),
		r.With("Host", "rebound.test:8080").With("Sec-Fetch-Site", "same-origin"), r.With("Host", "localhost.rebound.test"),
	} {
		for _, route := range []string{"GET /v1/letters", "GET /metrics", rig.Action("drop", 1)} {
			page.Refused(http.StatusForbidden, "not allowed", route, nil)
		}
	}
	for _, own := range []rig.Client{
		r.With("Origin", r.URL), r.With("Sec-Fetch-Site", "none"), r.With("Host", "localhost:1"), r.With("Host", "[::1]:1"), r.With("Host", "redrive.test"),
	} {
		assert.Equal(t, "open", own.Get(1).State)
	}
}

func TestThePagesNeedNothingFromOutside(t *testing.T) {
	t.Parallel()
	r := withoutKafka(t, config.Auth{})
	for _, page := range []string{"GET /", "GET /docs"} {
		references := regexp.MustCompile(`(?:src|href)="([^"]+)"`).FindAllStringSubmatch(r.Do(page, nil).Body, -1)
		require.NotEmpty(t, references)
		for _, reference := range references {
			require.Regexp(t, `^/(docs|assets)`, reference[1])
			assert.Equal(t, http.StatusOK, r.Do("GET "+reference[1], nil).Status, reference[1])
		}
	}
	assert.Contains(t, r.Do("GET /", nil).Header.Get("Content-Security-Policy"), "default-src 'none'")
}

func TestMetricsCountWhatIsStored(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.fail(text("a", "1"), text("b", "2"))
	s.AwaitCount(2)
	s.replay(1, nil)
	s.AwaitSource(s.dlt, func(s api.SourceStats) bool { return caughtUp(s) && s.Open == 1 && s.Partitions == 3 })
	metrics := s.Do("GET /metrics", nil).Body
	for _, line := range []string{
		`redrive_letters{state="open"} 1`, `redrive_letters{state="replayed"} 1`, `redrive_events_total{event="failed"} 2`,
		`redrive_source_lag{endpoint="default",topic="` + s.dlt + `"} 0`, `redrive_endpoint_up{endpoint="default"} 1`, "redrive_store_up 1",
	} {
		assert.Contains(t, metrics, "\n"+line+"\n")
	}
}
