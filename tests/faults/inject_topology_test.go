//go:build real

package faults_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/tests/servers"
)

// shuffledPrimaries waits for any replicas first.
func (w *world) shuffledPrimaries() []*servers.Node {
	await(w.t, "every replica", func() bool { return len(w.store.Nodes) == 1 || w.store.IsWhole(w.t) })
	primaries := w.store.Primaries(w.t)
	w.random.Shuffle(len(primaries), func(i, j int) { primaries[i], primaries[j] = primaries[j], primaries[i] })
	return primaries
}

// shardsOn returns the key of the heads of each.
func (w *world) shardsOn(node *servers.Node) []string {
	return slices.Sorted(slices.Values(node.Client.Keys(w.t.Context(), "*:heads").Val()))
}

func (w *world) lettersOn(node *servers.Node) (count int64) {
	for _, heads := range w.shardsOn(node) {
		count += node.Client.HLen(w.t.Context(), heads).Val()
	}
	return count
}

// restoreBackups takes each primary in turn back in time. It holds the pushes, which exist nowhere else and so cannot survive that.
func restoreBackups(w *world) {
	w.pushing.Lock()
	defer w.pushing.Unlock()
	for _, primary := range w.shuffledPrimaries() {
		if shards := w.shardsOn(primary); len(shards) > 0 {
			w.restore(primary, shards[0]+" after the backup")
		}
	}
}

// restore proves itself with a key that must not survive it.
func (w *world) restore(redis *servers.Node, marker string) {
	replicas := w.store.ReplicasOf(w.t, redis)
	for _, replica := range replicas {
		replica.Kill()
	}
	data, backup := filepath.Join(redis.Folder, "appendonlydir"), filepath.Join(redis.Folder, "backup")
	require.NoError(w.t, redis.Signal(syscall.SIGSTOP))
	await(w.t, "a backup", func() bool { return os.RemoveAll(backup) == nil && os.CopyFS(backup, os.DirFS(data)) == nil })
	require.NoError(w.t, redis.Signal(syscall.SIGCONT))
	await(w.t, "the marker", func() bool { return redis.Client.Set(w.t.Context(), marker, "", 0).Err() == nil })
	backedUp := w.lettersOn(redis)
	w.awaitFlow()
	await(w.t, "letters that the backup lacks", func() bool { return w.lettersOn(redis) > backedUp })
	w.awaitFlow()
	redis.Kill()
	require.NoError(w.t, os.RemoveAll(data))
	require.NoError(w.t, os.Rename(backup, data))
	require.NoError(w.t, redis.Start())
	w.awaitFlow()
	require.Empty(w.t, redis.Client.Keys(w.t.Context(), marker).Val())
	for _, replica := range replicas {
		require.NoError(w.t, replica.Start())
		w.follow(replica, redis)
	}
}

// follow waits for a node that has just started to be a replica.
func (w *world) follow(node, primary *servers.Node) {
	if w.name == "sentinel" {
		// Sentinel would do it, ten seconds later.
		host, port, _ := strings.Cut(primary.Proxy.Address, ":")
		require.NoError(w.t, node.Client.Do(w.t.Context(), "REPLICAOF", host, port).Err())
	}
	await(w.t, "a node to be a replica", func() bool { return w.store.IsWhole(w.t) })
}

// failOver cuts a replica off from the stream while it stays connected, and kills its primary once that has writes of its own.
func failOver(w *world) {
	primaries := w.shuffledPrimaries()
	primary := primaries[0]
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
	w.follow(primary, promoted)
}

// moveAShard leaves one on two nodes for longer than Redrive waits for that.
func moveAShard(w *world) {
	var primaries []*servers.Node
	var shards []string
	for len(shards) == 0 {
		primaries = w.shuffledPrimaries()
		shards = w.shardsOn(primaries[0])
	}
	before := w.logged("TRYAGAIN")
	finish := primaries[0].BeginMove(w.t, shards[w.random.IntN(len(shards))], primaries[1])
	await(w.t, "the move to be an outage", func() bool { return w.logged("TRYAGAIN") > before })
	finish()
}
