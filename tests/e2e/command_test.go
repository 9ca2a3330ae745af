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

	"github.com/redrive/redrive/internal/api"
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
