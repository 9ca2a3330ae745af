//go:build real

package e2e_test

import (
	"crypto/rand"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
	"github.com/redrive/redrive/tests/workload"
)

func (s *shop) useOwnRedis(settings ...string) *servers.OwnRedis {
	redis, err := servers.StartRedis(s.t.TempDir(), settings...)
	require.NoError(s.t, err)
	s.t.Cleanup(redis.Kill)
	s.config.Store = "redis://" + redis.Address
	return redis
}

func TestAKillDuringIntakeLosesAndDoublesNothing(t *testing.T) {
	const count = 100_000
	s := newShop(t)
	s.useOwnRedis()
	for from := 0; from < count; from += 5000 {
		records := standard(from, 5000)
		for i, r := range records {
			r.Partition = int32(i % 3)
		}
		s.Produce(s.dlt, records...)
	}
	for kind, store := range map[string]string{"redis": s.config.Store, "sqlite": "sqlite://" + t.TempDir() + "/redrive.db"} {
		t.Run(kind, func(t *testing.T) {
			serve := func() *rig.Process {
				return rig.Serve(t, nil, "--kafka", s.Address, "--topics", s.dlt, "--store", store)
			}
			first := serve()
			rig.Eventually(t, "intake to be under way", func() bool { return first.Stats().Open > count/3 })
			first.Kill()

			second := serve()
			require.Less(t, second.Stats().Open, int64(count), "the kill came too late to test anything")
			rig.Eventually(t, "the last commit", func() bool { return s.Committed(group(second.Log), s.dlt) == count })
			seen := map[int64]bool{}
			for _, l := range second.Await(count) {
				want := workload.Standard(int(*l.Origin.Offset))
				require.Equal(t, want.Key, rig.Raw(l.Key))
				require.Equal(t, want.Value[:900], rig.Raw(l.Value)[:900])
				seen[*l.Origin.Offset] = true
			}
			assert.Len(t, seen, count)
			assert.Zero(t, second.Terminate())
		})
	}
}

func TestIntakeResumesAfterRedisWasDown(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	redis := s.useOwnRedis()
	s.Produce(s.dlt, standard(0, 10)...)
	s.start().AwaitCount(10)
	s.AwaitReadiness(http.StatusOK)

	redis.Kill()
	s.Produce(s.dlt, standard(10, 10)...)
	body := s.AwaitReadiness(http.StatusServiceUnavailable)
	assert.Contains(t, body, "redis")
	assert.NotContains(t, body, "kafka")
	s.Refused(http.StatusServiceUnavailable, "unavailable", pushRoute, minimal)
	rig.Eventually(t, "intake to pause", func() bool { return s.Log.Has("intake is paused") })
	assert.LessOrEqual(t, s.Committed(group(s.Log), s.dlt), int64(10))

	require.NoError(t, redis.Start())
	s.AwaitReadiness(http.StatusOK)
	s.AwaitCount(20)
	assert.Zero(t, s.Stats().Poisoned)
}

// It stops the broker that every test shares, so it is not parallel, and packages must run one at a time.
func TestIntakeResumesAfterKafkaWasDown(t *testing.T) {
	script := func(command string) {
		output, err := exec.Command("../servers/servers.sh", command).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	s := openShop(t)
	s.fail(text("k", "1"))
	s.AwaitCount(1)

	script("stop-kafka")
	func() {
		defer script("start-kafka")
		body := s.AwaitReadiness(http.StatusServiceUnavailable)
		assert.Contains(t, body, "kafka")
		assert.NotContains(t, body, "redis")
		s.Refused(http.StatusBadGateway, "cannot use Kafka", rig.Action("replay", 1), nil)
		assert.Equal(t, "open", s.Get(1).State)
		rig.Eventually(t, "the survey", func() bool { return s.Stats().Endpoints[0].Error != "" })
		s.Push(minimal)
	}()

	s.fail(text("k", "2"))
	s.AwaitCount(3)
	s.AwaitReadiness(http.StatusOK)
	assert.Regexp(t, "-1$", replayID(s.replay(1, nil)), "a failed send keeps its number")
}

func TestAFullStoreStopsIntakeAndCatchesUpWhenThereIsRoom(t *testing.T) {
	t.Parallel()
	const count = 10_000
	s := newShop(t)
	redis := s.useOwnRedis("--maxmemory", "5mb", "--maxmemory-policy", "noeviction")
	s.Produce(s.dlt, standard(0, count)...)
	s.config.Alerts.Every = 100 * time.Millisecond
	s.start()
	rig.Eventually(t, "an alert", func() bool { return s.Log.Has(`"alert firing" rule=store-full`) })
	rig.Eventually(t, "pushes to be refused", func() bool {
		return s.Stats().StoreFull && s.Do(pushRoute, minimal).Status == http.StatusServiceUnavailable && s.Log.Has("nearly full")
	})
	s.Act("drop", 1, nil)
	s.replay(2, object{"to": s.orders})
	s.AwaitReadiness(http.StatusOK)
	s.AwaitSource(s.dlt, func(s api.SourceStats) bool { return s.Lag > 0 })
	committed := s.Committed(group(s.Log), s.dlt)
	stored := len(s.List("state=all&source=" + s.dlt))
	assert.LessOrEqual(t, committed, int64(stored))
	assert.True(t, stored > 100 && stored < count, stored)

	require.NoError(t, redis.Client.ConfigSet(t.Context(), "maxmemory", "200mb").Err())
	s.AwaitSource(s.dlt, caughtUp)
	assert.Len(t, s.List("state=all&source="+s.dlt), count)
	rig.Eventually(t, "the alarm to end", func() bool { return !s.Stats().StoreFull })
	s.Push(minimal)
}

func TestARestoredOrEmptiedStoreSkipsNothing(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	redis := s.useOwnRedis()
	s.Produce(s.dlt, standard(0, 10)...)
	s.start().AwaitCount(10)
	s.AwaitSource(s.dlt, caughtUp)
	data, backup := filepath.Join(redis.Folder, "appendonlydir"), t.TempDir()
	require.NoError(t, os.CopyFS(backup, os.DirFS(data)))

	s.Produce(s.dlt, standard(10, 10)...)
	s.AwaitCount(20)
	before := replayID(s.replay(11, object{"to": s.orders}))
	redis.Kill()
	require.NoError(t, os.RemoveAll(data))
	require.NoError(t, os.CopyFS(data, os.DirFS(backup)))
	require.NoError(t, redis.Start())
	s.AwaitCount(20)
	assert.NotEqual(t, before, replayID(s.replay(11, object{"to": s.orders})))

	require.NoError(t, redis.Client.FlushAll(t.Context()).Err())
	s.AwaitCount(20)
}

func TestARestoreThatRestartsNothingSkipsNothing(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	redis := s.useOwnRedis().Client
	s.Produce(s.dlt, standard(0, 10)...)
	s.start().AwaitCount(10)
	s.AwaitSource(s.dlt, caughtUp)
	for _, key := range redis.Keys(t.Context(), "*").Val() {
		require.NoError(t, redis.Copy(t.Context(), key, key, 1, false).Err())
	}
	s.Produce(s.dlt, standard(10, 10)...)
	rig.Eventually(t, "the commit", func() bool { return s.Committed(group(s.Log), s.dlt) == 20 })

	require.NoError(t, redis.Do(t.Context(), "SWAPDB", 0, 1).Err())
	s.Produce(s.dlt, standard(20, 1)...)
	s.AwaitCount(21)
}

func TestOneRecordThatDoesNotFitShowsAsAFullStore(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.useOwnRedis("--maxmemory", "4mb")
	value := make([]byte, 900<<10)
	_, _ = rand.Read(value)
	s.Produce(s.dlt, &kgo.Record{Value: value})
	s.start()
	rig.Eventually(t, "the store to show as full", func() bool { return s.Stats().StoreFull })
}

func TestARedisThatRefusesWritesIsNotReady(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	redis := s.useOwnRedis().Client
	s.start().AwaitReadiness(http.StatusOK)
	require.NoError(t, redis.ConfigSet(t.Context(), "min-replicas-to-write", "1").Err())
	assert.Contains(t, s.AwaitReadiness(http.StatusServiceUnavailable), "redis")
	assert.Contains(t, s.Do("GET /metrics", nil).Body, "redrive_store_up 0")
}

func TestServeRefusesARedisThatCanForget(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.useOwnRedis("--appendonly", "no")
	p := rig.Run(t, nil, "serve", "--store", s.config.Store)
	assert.Equal(t, 1, p.Wait())
	assert.Contains(t, p.Log.String(), `set "appendonly yes"`)
}
