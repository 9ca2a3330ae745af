//go:build real

package faults_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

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

// restoreBackup takes one primary back in time, and leaves any others. It holds the pushes, which exist nowhere else and so cannot survive it.
func restoreBackup(w *world) {
	w.pushing.Lock()
	defer w.pushing.Unlock()
	redis := w.shuffledPrimaries()[0]
	replicas := w.store.ReplicasOf(w.t, redis)
	for _, replica := range replicas {
		replica.Kill()
	}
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

// moveAShard reshards as redis-cli does, and waits halfway until Redrive has met a shard that is on two nodes.
func moveAShard(w *world) {
	ctx := w.t.Context()
	var primaries []*servers.Node
	var shards []string
	for len(shards) == 0 {
		primaries = w.shuffledPrimaries()
		shards = slices.Sorted(slices.Values(primaries[0].Client.Keys(ctx, "*:heads").Val()))
	}
	from, to := primaries[0], primaries[1]
	slot := int(from.Client.ClusterKeySlot(ctx, shards[w.random.IntN(len(shards))]).Val())
	setSlot := func(on *servers.Node, state string, other *servers.Node) {
		require.NoError(w.t, on.Client.Do(ctx, "CLUSTER", "SETSLOT", slot, state, other.Client.ClusterMyID(ctx).Val()).Err())
	}
	host, port, _ := strings.Cut(to.Address, ":")
	migrate := func(count int) {
		for _, key := range from.Client.ClusterGetKeysInSlot(ctx, slot, count).Val() {
			require.NoError(w.t, from.Client.Migrate(ctx, host, port, key, 0, time.Minute).Err())
		}
	}
	refusals := func() string { return from.Client.InfoMap(ctx, "errorstats").Item("Errorstats", "errorstat_TRYAGAIN") }
	left := func() int { return int(from.Client.ClusterCountKeysInSlot(ctx, slot).Val()) }

	setSlot(to, "IMPORTING", from)
	setSlot(from, "MIGRATING", to)
	migrate(left() / 2)
	before := refusals()
	await(w.t, "a write to be turned down", func() bool { return refusals() != before })
	for left() > 0 {
		migrate(left())
	}
	setSlot(to, "NODE", to)
	setSlot(from, "NODE", to)
}
