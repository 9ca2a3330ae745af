package e2e_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/tests/rig"
)

func requireSigned(t *testing.T, r rig.Request, key string) {
	mac := hmac.New(sha256.New, []byte(key))
	fmt.Fprintf(mac, "%s.%s.%s", r.Header.Get("Webhook-Id"), r.Header.Get("Webhook-Timestamp"), r.Body)
	require.Equal(t, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)), r.Header.Get("Webhook-Signature"))
}

func TestARouteToACallbackReachesOnlyTheConsumerThatFailed(t *testing.T) {
	t.Parallel()
	s, billing := newShop(t), rig.NewReceiver(t)
	s.config.Endpoints.HTTP = []config.HTTPEndpoint{{
		Name: "billing", URL: billing.URL + "/replay", Secret: "whsec_" + base64.StdEncoding.EncodeToString([]byte("key")), Headers: map[string]string{"X-Team": "a"},
	}}
	s.config.Routes = []config.Route{
		{Topic: config.List{s.orders}, Service: config.List{"billing"}, To: config.Destination{Endpoint: "billing"}},
		{Source: config.List{"http"}, To: config.Destination{Endpoint: "billing"}},
	}
	s.start()
	s.fail(&kgo.Record{Value: []byte{0xff}, Headers: headers("Host=evil\r\nX: y", "a", "a=2")})
	s.AwaitCount(1)
	assert.Equal(t, "replayed", s.Act("replay", 1, nil).State)

	request := billing.Await(1)[0]
	requireSigned(t, request, "key")
	id := request.Header.Get("Webhook-Id")
	assert.Equal(t, []string{"/replay", "a", id}, []string{request.Path, request.Header.Get("X-Team"), request.Header.Get("Idempotency-Key")})
	assert.JSONEq(t, fmt.Sprintf(`{"id": 1, "replayId": %q,
		"origin": {"endpoint": "default", "topic": %q, "partition": 2, "offset": 305, "service": "billing"}, "key": null, "value": {"base64": "/w=="},
		"headers": [{"name": "Host", "value": {"text": "evil\r\nX: y"}}, {"name": "a", "value": null}, {"name": "a", "value": {"text": "2"}},
			{"name": "redrive-id", "value": {"text": %[1]q}}]}`, id, s.orders), request.Body)
	assert.Empty(t, s.Records(s.orders))

	// The callback took it, failed later, and pushes it back as it got it.
	returned := s.Push(object{"origin": s.Get(1).Origin, "value": object{"base64": "/w=="}, "headers": []object{{"name": "redrive-id", "value": object{"text": id}}}})
	assert.Equal(t, []string{"failed", "replayed", "returned"}, rig.Events(returned))

	assert.True(t, getOpaque(s.Client, "retry/%d", pushOpaque(s.Client, "plain text", "").ID).Dequeued)
	assert.Contains(t, billing.Await(2)[1].Body, `"value":{"text":"plain text"}`)
}

func TestOnlyA2xxFromACallbackIsSuccess(t *testing.T) {
	t.Parallel()
	s, callback, elsewhere := newShop(t), rig.NewReceiver(t), rig.NewReceiver(t)
	s.config.Endpoints.HTTP = []config.HTTPEndpoint{
		{Name: "hook", URL: callback.URL + "/?token=hunter2", Secret: "plain"},
		{Name: "hasty", URL: callback.URL + "/?token=hunter2", Timeout: 50 * time.Millisecond},
	}
	s.start()
	id := s.push(nil, "k")
	to := func(endpoint string) object { return object{"to": object{"endpoint": endpoint}} }

	for words, answer := range map[string]http.HandlerFunc{
		"500 Internal": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "card hunter2", http.StatusInternalServerError)
		},
		"302 Found": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, elsewhere.URL, http.StatusFound) },
		"EOF":       func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		callback.Answer(answer)
		s.Refused(http.StatusBadGateway, words, rig.Action("replay", id), to("hook"))
	}
	requests := callback.Requests()
	requireSigned(t, requests[0], "plain")
	assert.Equal(t, requests[0].Header.Get("Webhook-Id"), requests[2].Header.Get("Webhook-Id"), "a resend has the same id")
	assert.Empty(t, elsewhere.Requests())

	callback.Answer(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	s.Refused(http.StatusBadGateway, "no answer within 50ms", rig.Action("replay", id), to("hasty"))
	assert.Equal(t, "open", s.Get(id).State)
	assert.NotContains(t, s.Do(fmt.Sprintf("GET /v1/letters/%d", id), nil).Body+s.Log.String(), "hunter2")
}
