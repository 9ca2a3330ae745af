package service_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/functions/service"
	"github.com/redrive/redrive/tests/rig"
)

func newStore(t *testing.T) string { return "sqlite://" + t.TempDir() + "/redrive.db" }

func TestARetrierDecidesWhatARetryDoes(t *testing.T) {
	got := make(chan service.Letter, 1)
	r := rig.Start(t, service.Config{Store: newStore(t), Routes: []service.Route{{To: service.Destination{Endpoint: "mine"}}}},
		service.WithRetrier("mine", service.RetrierFunc(func(_ context.Context, l service.Letter) error {
			switch string(l.Value) {
			case "error":
				return errors.New("the warehouse said no")
			case "panic":
				panic("a bug")
			}
			got <- l
			return nil
		})))
	const entry = `{"topic": "orders", "partition": 2, "offset": 305, "key": "k", "value": "v"}`
	for _, message := range []string{entry, "error", "panic"} {
		r.Do("POST /dlq/push", map[string]string{"message": message})
	}

	assert.Contains(t, r.Do("GET /dlq/retry/1", nil).Body, `"dequeued":true`)
	l := <-got
	assert.Equal(t, service.Letter{
		ID: 1, ReplayID: l.ReplayID, Topic: "orders", Partition: 2, Offset: 305, Key: []byte("k"), Value: []byte("v"),
		Headers: []service.Header{{Name: "redrive-id", Value: []byte(l.ReplayID)}}, Envelope: []byte(entry),
	}, l)
	r.Refused(http.StatusBadGateway, "the warehouse said no", rig.Action("replay", 2), nil)
	r.Refused(http.StatusBadGateway, "panic: a bug", rig.Action("replay", 3), nil)
	assert.Len(t, r.List(""), 2)
	assert.NotContains(t, r.Log.String(), "warehouse")
}

func TestMountedUnderAPrefixBehindTheProgramsOwnSignIn(t *testing.T) {
	redrive, err := service.New(t.Context(), service.Config{
		Store: newStore(t), PublicURL: "https://shop.test/admin/redrive/",
		Auth: service.Auth{Tokens: []service.Token{{Name: "unused", Token: "unused", Role: "viewer"}}},
	})
	require.NoError(t, err)
	defer redrive.Close()
	server := httptest.NewServer(http.StripPrefix("/admin/redrive", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user := r.Header.Get("X-Test-User"); user != "" {
			r = r.WithContext(service.WithCaller(r.Context(), user, service.Producer))
		}
		redrive.Handler().ServeHTTP(w, r)
	})))
	defer server.Close()
	stranger := rig.Client{TB: t, URL: server.URL + "/admin/redrive"}
	user := stranger.With("X-Test-User", "on-call")

	stranger.Refused(http.StatusUnauthorized, "Bearer", "GET /v1/stats", nil)
	user.Refused(http.StatusForbidden, "viewer", "GET /v1/stats", nil)
	pushed := user.Do("POST /v1/letters", `{"value": null}`)
	assert.Equal(t, "/admin/redrive/v1/letters/1", pushed.Header.Get("Location"))
	assert.Contains(t, pushed.Body, `"by":"on-call"`)

	references := regexp.MustCompile(`"(/[^"]+\.(?:js|css|json))"`).FindAllStringSubmatch(stranger.Do("GET /docs", nil).Body, -1)
	require.Greater(t, len(references), 2)
	for _, reference := range references {
		path, hasPrefix := strings.CutPrefix(reference[1], "/admin/redrive")
		assert.True(t, hasPrefix, path)
		assert.Equal(t, http.StatusOK, stranger.Do("GET "+path, nil).Status, path)
	}
}

func TestWithoutCredentialsAMountedHandlerServesLoopbackAlone(t *testing.T) {
	redrive, err := service.New(t.Context(), service.Config{Store: newStore(t)})
	require.NoError(t, err)
	defer redrive.Close()
	answer := httptest.NewRecorder()
	// A recorded request goes nowhere, and claims to come from a documentation address.
	redrive.Handler().ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://localhost/v1/stats", nil))
	assert.Equal(t, http.StatusForbidden, answer.Code)
}

func TestEndpointsAndRoutesAreChecked(t *testing.T) {
	hook := service.HTTPEndpoint{Name: "hook", URL: "http://127.0.0.1:1"}
	for words, config := range map[string]service.Config{
		`two endpoints are named "hook"`: {Endpoints: service.Endpoints{HTTP: []service.HTTPEndpoint{hook, hook}}},
		`needs a "name"`:                 {Endpoints: service.Endpoints{HTTP: []service.HTTPEndpoint{{URL: hook.URL}}}},
		"write to: {endpoint: hook}":     {Endpoints: service.Endpoints{HTTP: []service.HTTPEndpoint{hook}}, Routes: []service.Route{{To: service.Destination{Topic: "hook"}}}},
		"publicURL must be":              {PublicURL: "redrive.example.com"},
	} {
		config.Store = newStore(t)
		_, err := service.New(t.Context(), config)
		assert.ErrorContains(t, err, words)
	}
}
