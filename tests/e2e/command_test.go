package e2e_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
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

func TestTheDemoRunsTheMainJob(t *testing.T) {
	t.Parallel()
	temporary := t.TempDir()
	demo := rig.Serve(t, []string{"TMPDIR=" + temporary, "REDRIVE_STORE=redis://127.0.0.1:1"}, "--demo")
	assert.Contains(t, demo.Log.String(), demo.URL+"/docs")

	var byTitle map[string]api.LetterSummary
	rig.Eventually(t, "five kinds of failure", func() bool {
		byTitle = map[string]api.LetterSummary{}
		for _, l := range demo.List("") {
			byTitle[l.Title] = l
		}
		return len(byTitle) >= 5
	})
	require.Len(t, byTitle, 5)
	var cured []int64
	for title, l := range byTitle {
		demo.Act("replay", l.ID, nil)
		if strings.Contains(title, "timeout") || strings.Contains(title, "refused") {
			cured = append(cured, l.ID)
		} else {
			assert.Equal(t, []string{"failed", "replayed", "returned"}, rig.Events(demo.AwaitEvents(l.ID, 3)), title)
		}
	}
	require.Len(t, cured, 2)
	for _, id := range cured {
		assert.Equal(t, "replayed", demo.Get(id).State)
	}

	assert.Zero(t, demo.Terminate())
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestTheDefaultStoreIsTheSameFromAnyFolderAndSurvivesAKill(t *testing.T) {
	t.Parallel()
	home := []string{"HOME=" + t.TempDir()}
	first := rig.Serve(t, home)
	pushed := first.Push(minimal)
	first.Kill()
	assert.Equal(t, pushed, rig.Serve(t, home).Get(pushed.ID))
}

func TestAFlagBeatsTheEnvironmentWhichBeatsTheFile(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	store := func(name string) string { return "sqlite://" + filepath.Join(folder, name) }
	file := filepath.Join(folder, "redrive.yaml")
	require.NoError(t, os.WriteFile(file, []byte("store: "+store("file")+"\nlog: {format: json}"), 0o600))

	for want, p := range map[string]*rig.Process{
		"file": rig.Serve(t, []string{"REDRIVE_CONFIG=" + file, "REDRIVE_STORE=", "REDRIVE_KAFKA=", "REDRIVE_DEMO="}),
		"env":  rig.Serve(t, []string{"REDRIVE_STORE=" + store("env")}, "--config", file),
		"flag": rig.Serve(t, []string{"REDRIVE_STORE=" + store("env")}, "--config", file, "--store", store("flag")),
	} {
		var line struct{ Store string }
		require.NoError(t, json.NewDecoder(strings.NewReader(p.Log.String())).Decode(&line))
		assert.Equal(t, store(want), line.Store)
	}
}

func TestAMistakeStopsTheStartWithAMessage(t *testing.T) {
	t.Parallel()
	for flags, words := range map[string]string{
		"--listen 0.0.0.0:0":                      "set REDRIVE_TOKEN",
		"--listen :0":                             "set REDRIVE_TOKEN",
		"--listen 8080":                           "host:port",
		"--store redrive.db":                      "must start with sqlite://",
		"--store sqlite://redrive.db":             "absolute path",
		"--store redis://:hunter2%zz@127.0.0.1:1": "percent-encoded",
		"--store redis://:hunter2/x@127.0.0.1:1":  "percent-encoded",
		"--config missing.yaml":                   "missing.yaml",
		"--kafak 127.0.0.1:1":                     `did you mean "--kafka"`,
	} {
		p := rig.Run(t, nil, append([]string{"serve"}, strings.Fields(flags)...)...)
		assert.NotZero(t, p.Wait(), flags)
		assert.Contains(t, p.Log.String(), words)
		assert.NotContains(t, p.Log.String(), "hunter2")
	}
}

func TestAMistakeInARuleOrARetentionStopsTheStart(t *testing.T) {
	t.Parallel()
	for text, words := range map[string]string{
		"recovery: [{name: a, destinations: a}]":                                 `rule 1: it needs "select"`,
		"recovery: [{name: a, select: {}}]":                                      "name where it may send",
		"recovery: [{name: a, to: a, select: {state: all}}]":                     "open letters only",
		"recovery: [{name: a, to: a, select: {where: 'id >'}}]":                  "rule 1: where: line 1, column 5",
		"recovery: [{name: a, to: a, select: {}, attempts: 0}]":                  "attempts must be from 1",
		"recovery: [{name: a, to: a, select: {topic: }}]":                        "line 1: topic is empty",
		"recovery: [{name: a, to: a, select: {}, multiplier: two}]":              "multiplier must be a number",
		"recovery: [{name: a, to: a, select: {}}, {name: a, to: a, select: {}}]": "another rule is named a",
		"retention: {replayed: 30d}":                                             "archive: none",
		"retention: {replayed: 30, archive: none}":                               "a time with a unit",
		"retention: {replayed: 30d, archive: /var/archive}":                      "file://",
		"alerts: {off: spikes}":                                                  `"spikes" is not one of`,
		"alerts: {escalate: {to: pager}}":                                        "no channel has the name",
		"alerts: {rules: [{name: spike, select: {}}]}":                           "another rule is named spike",
		"alerts: {rules: [{name: a, select: {since: today}}]}":                   "a time with a zone",
		"schemaRegistry: registry:8081":                                          "schemaRegistry",
	} {
		cfg, err := config.Flags{ConfigText: text, Store: "sqlite://" + t.TempDir() + "/redrive.db"}.Load()
		if err == nil {
			_, err = service.New(t.Context(), cfg)
		}
		assert.ErrorContains(t, err, words, text)
	}
}

func TestTheTokenInTheEnvironmentIsAnAdmins(t *testing.T) {
	t.Parallel()
	p := rig.Serve(t, []string{"REDRIVE_TOKEN=hunter2\n"})
	p.Refused(http.StatusUnauthorized, "Bearer", pushRoute, minimal)
	assert.Equal(t, "admin", p.With("Authorization", "bearer hunter2").Push(minimal).History[0].By)
}

func TestReadinessNamesWhatWasNeverUp(t *testing.T) {
	t.Parallel()
	nobody, err := servers.FreeAddress()
	require.NoError(t, err)
	p := rig.Serve(t, nil, "--kafka", nobody, "--store", "redis://:hunter2@"+nobody)
	assert.Contains(t, p.AwaitReadiness(http.StatusServiceUnavailable), "kafka (endpoint default), redis (store)")
	assert.Equal(t, http.StatusOK, p.Do("GET /healthz", nil).Status)
	p.Refused(http.StatusServiceUnavailable, "unavailable", pushRoute, minimal)
	assert.Contains(t, p.Do("GET /metrics", nil).Body, "redrive_store_up 0")
	assert.Zero(t, p.Terminate())
	assert.NotContains(t, p.Log.String(), "hunter2")
}
