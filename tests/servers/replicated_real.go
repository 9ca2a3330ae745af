//go:build real

package servers

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Node is a Redis that clients, replicas and peers know only by its proxy.
type Node struct {
	*OwnRedis
	Proxy *Proxy
}

// Topology is one Redis or several, and the URL of a store there.
type Topology struct {
	URL   string
	Nodes []*Node
}

func portOf(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

func (t *Topology) add(tb testing.TB, program string, settings func(proxyPort string) []string) *Node {
	address, _ := FreePort(tb)
	proxy, err := NewProxy(address)
	require.NoError(tb, err)
	tb.Cleanup(proxy.Close)
	server, err := StartRedisAt(program, address, tb.TempDir(), append(settings(portOf(proxy.Address)), "--repl-diskless-sync-delay", "0")...)
	require.NoError(tb, err)
	tb.Cleanup(server.Kill)
	t.Nodes = append(t.Nodes, &Node{server, proxy})
	return t.Nodes[len(t.Nodes)-1]
}

// Replication returns a field of INFO, or nothing from a node that is down.
func (n *Node) Replication(tb testing.TB, field string) string {
	return n.Client.InfoMap(tb.Context(), "replication").Item("Replication", field)
}

// Primaries returns those nodes that are up, and say that they are.
func (t *Topology) Primaries(tb testing.TB) []*Node {
	return slices.DeleteFunc(slices.Clone(t.Nodes), func(n *Node) bool { return n.Replication(tb, "role") != "master" })
}

// ReplicasOf returns those nodes that are up, and follow a primary.
func (t *Topology) ReplicasOf(tb testing.TB, primary *Node) []*Node {
	return slices.DeleteFunc(slices.Clone(t.Nodes), func(n *Node) bool { return n.Replication(tb, "master_port") != portOf(primary.Proxy.Address) })
}

// IsWhole reports whether every node is a primary with a replica that is online, or that replica.
func (t *Topology) IsWhole(tb testing.TB) bool {
	primaries := t.Primaries(tb)
	return 2*len(primaries) == len(t.Nodes) && !slices.ContainsFunc(t.Nodes, func(n *Node) bool {
		if slices.Contains(primaries, n) {
			return !strings.Contains(n.Replication(tb, "slave0"), "state=online")
		}
		return n.Replication(tb, "master_link_status") != "up"
	})
}

func await(tb testing.TB, what string, holds func() bool) {
	require.Eventually(tb, holds, 2*time.Minute, 20*time.Millisecond, what)
}

// SingleRedis starts one server.
func SingleRedis(tb testing.TB) *Topology {
	t := &Topology{}
	t.URL = "redis://" + t.add(tb, "redis-server", func(string) []string { return nil }).Proxy.Address
	return t
}

// RedisCluster starts three primaries, each with a replica.
func RedisCluster(tb testing.TB) *Topology {
	const primaries, slots = 3, 16384
	t, ctx := &Topology{}, tb.Context()
	for i := range 2 * primaries {
		_, bus := FreePort(tb)
		node := t.add(tb, "redis-server", func(proxyPort string) []string {
			return []string{
				"--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-announce-port", proxyPort, "--cluster-announce-bus-port", bus,
				"--cluster-node-timeout", "4000", "--cluster-replica-validity-factor", "0", "--cluster-allow-replica-migration", "no",
			}
		})
		if i < primaries {
			require.NoError(tb, node.Client.ClusterAddSlotsRange(ctx, i*slots/primaries, (i+1)*slots/primaries-1).Err())
		}
		for _, earlier := range t.Nodes[:i] {
			require.NoError(tb, earlier.Client.Do(ctx, "CLUSTER", "MEET", "127.0.0.1", portOf(node.Proxy.Address), bus).Err())
		}
	}
	for i, replica := range t.Nodes[primaries:] {
		await(tb, "a replica to know its primary", func() bool {
			return replica.Client.ClusterReplicate(ctx, t.Nodes[i].Client.ClusterMyID(ctx).Val()).Err() == nil
		})
	}
	await(tb, "the cluster to form", func() bool {
		return t.IsWhole(tb) && !slices.ContainsFunc(t.Nodes, func(n *Node) bool {
			return !strings.Contains(n.Client.ClusterInfo(ctx).Val(), "cluster_state:ok") || strings.Count(n.Client.ClusterNodes(ctx).Val(), "slave") < primaries
		})
	})
	t.URL = "redis+cluster://" + t.Nodes[0].Proxy.Address + "?addr=" + t.Nodes[1].Proxy.Address
	return t
}

// BeginMove moves one key to another primary, as redis-cli does when it reshards. The rest of its slot is for finish.
func (n *Node) BeginMove(tb testing.TB, key string, to *Node) (finish func()) {
	ctx := tb.Context()
	slot := int(n.Client.ClusterKeySlot(ctx, key).Val())
	setSlot := func(on *Node, state string, other *Node) {
		require.NoError(tb, on.Client.Do(ctx, "CLUSTER", "SETSLOT", slot, state, other.Client.ClusterMyID(ctx).Val()).Err())
	}
	migrate := func(keys ...string) {
		for _, key := range keys {
			require.NoError(tb, n.Client.Migrate(ctx, "127.0.0.1", portOf(to.Address), key, 0, time.Minute).Err())
		}
	}
	left := func() []string { return n.Client.ClusterGetKeysInSlot(ctx, slot, 1000).Val() }

	setSlot(to, "IMPORTING", n)
	setSlot(n, "MIGRATING", to)
	migrate(key)
	return func() {
		for keys := left(); len(keys) > 0; keys = left() {
			migrate(keys...)
		}
		setSlot(to, "NODE", to)
		setSlot(n, "NODE", to)
	}
}

// ValkeyBehindSentinel starts a primary, its replica and one Sentinel.
func ValkeyBehindSentinel(tb testing.TB) *Topology {
	t := &Topology{}
	announce := func(proxyPort string) []string { return []string{"--replica-announce-port", proxyPort} }
	primary, replica := t.add(tb, "valkey-server", announce), t.add(tb, "valkey-server", announce)
	require.NoError(tb, replica.Client.Do(tb.Context(), "REPLICAOF", "127.0.0.1", portOf(primary.Proxy.Address)).Err())
	await(tb, "the replica", func() bool { return t.IsWhole(tb) })

	address, port := FreePort(tb)
	config := filepath.Join(tb.TempDir(), "sentinel.conf")
	require.NoError(tb, os.WriteFile(config, fmt.Appendf(nil,
		"bind 127.0.0.1\nport %s\nsentinel monitor main 127.0.0.1 %s 1\nsentinel down-after-milliseconds main 4000\nsentinel failover-timeout main 5000\n",
		port, portOf(primary.Proxy.Address)), 0o600))
	Launch(tb, address, nil, "valkey-server", config, "--sentinel")
	t.URL = "redis+sentinel://" + address + "?master_name=main"
	return t
}
