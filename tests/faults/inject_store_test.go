//go:build real

package faults_test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/tests/servers"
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

// restoreBackup holds the pushes, which exist nowhere else and so cannot survive it.
func restoreBackup(w *world) {
	w.pushing.Lock()
	defer w.pushing.Unlock()
	redis := w.store.Nodes[0]
	data, backup := filepath.Join(redis.Folder, "appendonlydir"), filepath.Join(redis.Folder, "backup")
	require.NoError(w.t, redis.Signal(syscall.SIGSTOP))
	await(w.t, "a backup", func() bool { return os.RemoveAll(backup) == nil && os.CopyFS(backup, os.DirFS(data)) == nil })
	require.NoError(w.t, redis.Signal(syscall.SIGCONT))
	w.awaitFlow()
	w.awaitFlow()
	redis.Kill()
	require.NoError(w.t, os.RemoveAll(data))
	require.NoError(w.t, os.Rename(backup, data))
	require.NoError(w.t, redis.Start())
	w.awaitFlow()
}

// failOver cuts a replica off from the stream while it stays connected, and kills its primary once that has writes of its own.
func failOver(w *world) {
	await(w.t, "every replica", func() bool { return w.store.IsWhole(w.t) })
	primaries := w.store.Primaries(w.t)
	primary := primaries[w.random.IntN(len(primaries))]
	offset := func() int {
		n, _ := strconv.Atoi(primary.Replication(w.t, "master_repl_offset"))
		return n
	}
	primary.Proxy.StarvesReplicas.Store(true)
	before := offset()
	// Without the wait for replicas, some of these would be acknowledged, and lost.
	for range 12 {
		go w.push(orders, "shop.PushedFailure")
	}
	await(w.t, "writes that wait for the replica", func() bool {
		blocked, _ := strconv.Atoi(primary.Client.InfoMap(w.t.Context(), "clients").Item("Clients", "blocked_clients"))
		return offset() > before && (blocked > 2 || offset() > before+100_000)
	})
	primary.Kill()
	primary.Proxy.StarvesReplicas.Store(false)
	var promoted *servers.Node
	await(w.t, "the replica to take over", func() bool {
		now := slices.DeleteFunc(w.store.Primaries(w.t), func(n *servers.Node) bool { return slices.Contains(primaries, n) })
		if len(now) > 0 {
			promoted = now[0]
		}
		return promoted != nil
	})
	w.awaitFlow()
	require.NoError(w.t, primary.Start())
	if w.name == "sentinel" {
		// Sentinel would do it, ten seconds later.
		host, port, _ := strings.Cut(promoted.Proxy.Address, ":")
		require.NoError(w.t, primary.Client.Do(w.t.Context(), "REPLICAOF", host, port).Err())
	}
	await(w.t, "the old primary to be a replica", func() bool { return w.store.IsWhole(w.t) })
}

func takeArchiveDown(w *world) {
	require.NoError(w.t, os.Rename(w.archive, w.archive+".away"))
	const complaint = "retention purges nothing until it can archive"
	before := w.logged(complaint)
	await(w.t, "retention to fail", func() bool { return w.logged(complaint) > before })
	require.NoError(w.t, os.Rename(w.archive+".away", w.archive))
}
