//go:build real

package redis

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
	"github.com/redrive/redrive/internal/store/storetest"
	"github.com/redrive/redrive/tests/servers"
)

func start(t *testing.T, settings ...string) *servers.OwnRedis {
	server, err := servers.StartRedis(t.TempDir(), settings...)
	require.NoError(t, err)
	t.Cleanup(server.Kill)
	return server
}

func TestARedisThatCanForgetIsRefused(t *testing.T) {
	for _, c := range []struct {
		settings        []string
		words           string
		externalAllowed bool
	}{
		{[]string{"--appendonly", "no"}, `"appendonly yes" (it is no)`, true},
		{[]string{"--appendfsync", "everysec"}, `"appendfsync always" (it is everysec)`, true},
		{[]string{"--no-appendfsync-on-rewrite", "yes"}, `"no-appendfsync-on-rewrite no"`, true},
		{[]string{"--rename-command", "CONFIG", ""}, "durability=external", true},
		{[]string{"--maxmemory-policy", "allkeys-lru"}, `"maxmemory-policy noeviction" (it is allkeys-lru)`, false},
		{[]string{"--requirepass", "secret"}, "user or password", false},
	} {
		location := "redis://" + start(t, c.settings...).Address
		_, err := insert(t, mustOpen(t, location), 0)
		require.ErrorIs(t, err, store.ErrUnusable)
		require.ErrorContains(t, err, c.words)

		_, err = insert(t, mustOpen(t, location+"?durability=external"), 0)
		assert.Equal(t, c.externalAllowed, err == nil, "%v: %v", c.settings, err)
	}
}

func TestWritesStopWhileRedisIsSetToForget(t *testing.T) {
	server := start(t)
	repository := mustOpen(t, "redis://"+server.Address)
	_, err := insert(t, repository, 0)
	require.NoError(t, err)

	require.NoError(t, server.Client.ConfigSet(t.Context(), "appendfsync", "no").Err())
	_, _, err = repository.Identify(t.Context())
	require.ErrorIs(t, err, store.ErrUnusable)
	_, err = insert(t, repository, 1)
	require.ErrorIs(t, err, store.ErrUnusable)

	require.NoError(t, server.Client.ConfigSet(t.Context(), "appendfsync", "always").Err())
	require.NoError(t, server.Client.ScriptFlush(t.Context()).Err())
	_, err = insert(t, repository, 1)
	require.NoError(t, err)
}

func TestChangesGoOnPastMaxmemory(t *testing.T) {
	server := start(t)
	repository := mustOpen(t, "redis://"+server.Address)
	l, err := insert(t, repository, 0)
	require.NoError(t, err)
	require.NoError(t, server.Client.ConfigSet(t.Context(), "maxmemory", "1").Err())

	_, err = insert(t, repository, 1)
	require.ErrorIs(t, err, store.ErrFull)
	require.NoError(t, storetest.UpdateOne(t.Context(), repository, l, drop))
	page, err := repository.List(t.Context(), store.Query{Select: letter.Selection{State: letter.AnyState}, Limit: 5, Part: store.Whole})
	require.NoError(t, err)
	assert.Equal(t, []*letter.Letter{l}, page.Letters)
	_, err = store.EditNote(t.Context(), repository, "alerts", func(*int) bool { return true })
	require.NoError(t, err)
}

func TestContractOnACluster(t *testing.T) {
	ctx := t.Context()
	var nodes []*servers.OwnRedis
	for i := range 3 {
		bus, err := servers.FreeAddress()
		require.NoError(t, err)
		_, busPort, _ := net.SplitHostPort(bus)
		node := start(t, "--cluster-enabled", "yes", "--cluster-port", busPort)
		require.NoError(t, node.Client.ClusterAddSlotsRange(ctx, i*clusterSlots/3, (i+1)*clusterSlots/3-1).Err())
		if nodes = append(nodes, node); i > 0 {
			host, port, _ := net.SplitHostPort(node.Address)
			require.NoError(t, nodes[0].Client.Do(ctx, "CLUSTER", "MEET", host, port, busPort).Err())
		}
	}
	for _, node := range nodes {
		require.Eventually(t, func() bool {
			return strings.Contains(node.Client.ClusterInfo(ctx).Val(), "cluster_state:ok")
		}, time.Minute, 20*time.Millisecond)
	}
	_, err := insert(t, mustOpen(t, "redis://"+nodes[0].Address), 0)
	require.ErrorContains(t, err, "use redis+cluster://")

	runContract(t, func(testing.TB) string {
		return "redis+cluster://" + nodes[0].Address + "?prefix=" + servers.UniqueName()
	})
}

func TestASentinelLeadsToItsPrimary(t *testing.T) {
	primary := start(t)
	address, err := servers.FreeAddress()
	require.NoError(t, err)
	config := filepath.Join(t.TempDir(), "sentinel.conf")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, "bind %s\nsentinel monitor main %s 1\n",
		strings.Replace(address, ":", "\nport ", 1), strings.Replace(primary.Address, ":", " ", 1)), 0o600))
	sentinel := exec.CommandContext(t.Context(), "redis-server", config, "--sentinel")
	require.NoError(t, sentinel.Start())
	t.Cleanup(func() { _ = sentinel.Wait() })

	repository := mustOpen(t, "redis+sentinel://"+address+"?master_name=main")
	require.Eventually(t, func() bool {
		_, err := insert(t, repository, 0)
		return err == nil
	}, time.Minute, 20*time.Millisecond)
	_, err = mustOpen(t, "redis://"+primary.Address).Get(t.Context(), 1)
	require.NoError(t, err)
}
