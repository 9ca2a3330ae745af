package relay_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
)

const (
	nowhere  = "endpoints: {kafka: [{name: main, endpoint: 'plaintext://127.0.0.1:1'}]}\n"
	producer = "producers: {kafka: [{id: a, endpoint: main, topic: a, auth: {anon: true}}]}\n"
)

func dryRun(t *testing.T, text, env, flags string) (code int, output string) {
	p := rig.Run(t, append(strings.Fields(env), "CONFIG="+writeFile(t, "relay.yaml", text)), append([]string{"relay", "--dry-run"}, strings.Fields(flags)...)...)
	return p.Wait(), p.Log.String()
}

func TestEachFlagAndVariableIsTaken(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"", "-l debug", "reconnectDelay=10s reconnectJitter=2s"},
		{"", "--loglevel 7", "address=:10000"},
		{"HTTP_PORT=81", "--log-level=8", "address=:81"},
		{"HTTP_PORT=81 LOGLEVEL=trace", "-p 82", "address=:82"},
		{"HTTP_PORT= RELAX=", "-l 9 --port 83", "address=:83"},
		{"LOGLEVEL=DEBUG", "--listen 127.0.0.1 -p 84", "address=127.0.0.1:84"},
		{"LOGLEVEL=debug", "--listen [::1]:85", "address=[::1]:85"},
		{"RECONNECT_DELAY=5s RECONNECT_JITTER=1s", "", "reconnectDelay=5s reconnectJitter=1s"},
		{"RECONNECT_DELAY=5s", "--reconnect-delay 1ms", "reconnectDelay=1s reconnectJitter=1s"},
		{"", "--reconnect-delay 1h --reconnect-jitter 0s", "reconnectDelay=2m0s reconnectJitter=0s"},
	} {
		code, output := dryRun(t, nowhere+producer, c[0], c[1])
		assert.Zero(t, code, c)
		assert.Contains(t, output, c[2])
	}
	for level, lines := range map[string]int{"1": 0, "3": 0, "4": 0, "warning": 0, "error": 0, "5": 1, "6": 1, "info": 1, "7": 2} {
		_, output := dryRun(t, nowhere+producer, "LOGLEVEL="+level, "")
		assert.Equal(t, lines, strings.Count(output, "\n"), level)
	}
	for _, c := range [][2]string{{"", "--relax"}, {"RELAX=true", ""}, {"CONFIG_RELAX=1", ""}} {
		code, _ := dryRun(t, "extra: {a: ${UNSET}}\n"+nowhere+strings.Replace(producer, "id: a", "id: a, extra: 1", 1), c[0], c[1])
		assert.Zero(t, code, c)
	}
}

func TestAMistakeInTheFileIsNamed(t *testing.T) {
	t.Parallel()
	consumer := func(keys string) string {
		return nowhere + "consumers: {kafka: [{id: a, endpoint: main, " + keys + "}]}"
	}
	const valid = "group: g, topics: a, callback: {url: 'http://127.0.0.1:1'}, "
	for text, words := range map[string]string{
		"extra: 1\n" + nowhere + producer:            `line 1: unknown key "extra"`,
		"apiVersion: melp/v2\n" + nowhere + producer: "is not melp/v1alpha1",
		nowhere: "no producers and no consumers",
		nowhere + strings.Replace(producer, "anon: true", "", 1):                            `producer 1 (a): "auth" needs`,
		nowhere + strings.Replace(producer, "main", "mian", 1):                              `no Kafka endpoint "mian"; the config has main`,
		nowhere + strings.Replace(producer, "topic: a", "topic: ${NO}", 1):                  "line 2: the environment variable NO is not set",
		nowhere + strings.Replace(producer, "anon: true", "basic: {ann: ''}", 1):            "empty user or password",
		"endpoints: {kafka: [{name: main, endpoint: 'sasl_ssl://127.0.0.1'}]}\n" + producer: `SASL needs "key" and "secret"`,
		consumer("topics: a, callback: {url: 'http://127.0.0.1:1'}"):                        `needs "group"`,
		consumer("group: g, topics: a, callback: {url: 'http://127.0.0.1:1/%{key}'}"):       "url has %{key}",
		consumer("group: g, topics: a, callback: {url: 'http://%{partitionkey}.test/'}"):    "no placeholder but %{topic} in its host",
		consumer("group: g, topics: a, callback: {url: '127.0.0.1:1'}"):                     "whole http://",
		consumer(strings.Replace(valid, "}", ", auth: {bearer: a, basic: {a: b}}}", 1)):     "one login",
		consumer(valid + "start: earliest"):                                                 "neither newest nor oldest",
		consumer(valid + "concurrency: 5000"):                                               "from 1 to 1024",
		consumer(valid + "deadLetter: sometimes"):                                           "deadLetter must be true or false",
		consumer(valid + "deadLetter: {delay: -1s}"):                                        "negative",
	} {
		code, output := dryRun(t, text, "", "")
		assert.Equal(t, 1, code, text)
		assert.Contains(t, output, words)
	}
}

func TestUnderTheNameMelpItReadsMelpYamlAndListensOnThePort(t *testing.T) {
	t.Parallel()
	folder := filepath.Dir(writeFile(t, "melp.yaml", nowhere+producer))
	require.NoError(t, os.Symlink(rig.Binary(t), filepath.Join(folder, "melp")))
	address, err := servers.FreeAddress()
	require.NoError(t, err)
	command := exec.CommandContext(t.Context(), filepath.Join(folder, "melp"), "--listen", "127.0.0.1")
	command.Dir, command.Env, command.Stderr = folder, []string{"HTTP_PORT=" + strings.TrimPrefix(address, "127.0.0.1:"), "ALLOW_STOP=true"}, t.Output()
	require.NoError(t, command.Start())

	c := rig.Client{TB: t, URL: "http://" + address}
	c.AwaitReadiness(http.StatusServiceUnavailable)
	for _, stranger := range []rig.Client{c.With("X-Forwarded-For", "192.0.2.1"), c.With("Sec-Fetch-Site", "cross-site")} {
		assert.Equal(t, http.StatusForbidden, stranger.Do("GET /stop", nil).Status)
	}
	assert.Equal(t, http.StatusOK, c.Do("GET /stop", nil).Status)
	assert.NoError(t, command.Wait())
}

func TestARelayHasNoStoreAndDoesNotStopUnlessAllowedTo(t *testing.T) {
	t.Parallel()
	relay := newSite(t).relay(anonymousProducer)
	relay.Refused(http.StatusForbidden, "--allow-stop", "GET /stop", nil)
	relay.Refused(http.StatusNotFound, "no route", "GET /v1/letters", nil)
	assert.Contains(t, relay.Do("GET /openapi.json", nil).Body, "/send/{id}")
	assert.Zero(t, relay.Terminate())
}
