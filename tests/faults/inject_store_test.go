//go:build real

package faults_test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/api"
)

func (w *world) configure(setting, value string) {
	for _, node := range w.store.Primaries(w.t) {
		require.NoError(w.t, node.Client.ConfigSet(w.t.Context(), setting, value).Err())
	}
}

func (w *world) logged(words string) (count int) {
	for _, p := range w.processes {
		text, _ := os.ReadFile(p.log.Name())
		count += bytes.Count(text, []byte(words))
	}
	return count
}

// fillRedis leaves Redis no room under scripts that are on their way, and kills Redrive once it has saved its positions past that moment.
func fillRedis(w *world) {
	w.configure("maxmemory", "1")
	await(w.t, "the store to show as full", func() bool {
		stats, _ := call[api.Stats](w, "GET /v1/stats", "", nil)
		return stats.StoreFull
	})
	w.burst(100)
	surveys := map[int64]bool{}
	await(w.t, "two more surveys", func() bool {
		stats, _ := call[api.Stats](w, "GET /v1/stats", "", nil)
		surveys[stats.SurveyedAt.Unix()/2] = true
		return len(surveys) > 2
	})
	w.killAll()
	w.configure("maxmemory", "0")
}

func setToEvict(w *world) {
	w.configure("maxmemory-policy", "allkeys-lru")
	for _, p := range w.processes {
		await(w.t, "Redrive to refuse the store", func() bool {
			_, status := callOn[api.Probe](p, "GET /readyz", "", nil)
			return status == http.StatusServiceUnavailable
		})
	}
	w.configure("maxmemory-policy", "noeviction")
}

func flushScripts(w *world) {
	for _, node := range w.store.Primaries(w.t) {
		require.NoError(w.t, node.Client.ScriptFlush(w.t.Context()).Err())
	}
}

// tearTheLog leaves half a transaction at the end of Redis's log, as a loss of power in the middle of a write does.
func tearTheLog(w *world) {
	redis := w.store.Nodes[0]
	w.trapStore(isInsert, afterReply, redis.Kill)
	manifest, err := os.ReadFile(filepath.Join(redis.Folder, "appendonlydir", "appendonly.aof.manifest"))
	require.NoError(w.t, err)
	lines := strings.Split(strings.TrimSpace(string(manifest)), "\n")
	log, err := os.OpenFile(filepath.Join(redis.Folder, "appendonlydir", strings.Fields(lines[len(lines)-1])[1]), os.O_APPEND|os.O_WRONLY, 0)
	require.NoError(w.t, err)
	_, err = log.WriteString("*1\r\n$5\r\nMULTI\r\n*1\r\n$8\r\nFLUSHALL\r\n*4\r\n$4\r\nHSET\r\n$20\r\nredri")
	require.NoError(w.t, err)
	require.NoError(w.t, log.Close())
	require.NoError(w.t, redis.Start())
}

func takeArchiveDown(w *world) {
	require.NoError(w.t, os.Rename(w.archive, w.archive+".away"))
	const complaint = "retention purges nothing until it can archive"
	before := w.logged(complaint)
	await(w.t, "retention to fail", func() bool { return w.logged(complaint) > before })
	require.NoError(w.t, os.Rename(w.archive+".away", w.archive))
}
