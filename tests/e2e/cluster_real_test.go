//go:build real

package e2e_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/functions/service"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
)

// answers leaves out ids, which follow the shards.
func answers(r rig.Client, orders string) map[string]any {
	all := map[string]any{"counts": r.Stats().ByState}
	groups := r.Groups("limit=7")
	for _, query := range []string{"", "state=replayed", "state=dropped", "key=order-17&state=all", "group=" + groups[0].ID, "q=kettle", "where=value.id%251000==7&topic=" + orders} {
		var offsets []int64
		for _, l := range r.List(query) {
			offsets = append(offsets, *l.Origin.Offset)
		}
		slices.Sort(offsets)
		all["letters "+query] = offsets
	}
	for i, g := range slices.Concat(groups, r.Groups("q=Lisbon")) {
		all[fmt.Sprint("group ", i)] = []any{g.ID, g.Title, g.ByState, g.Selected, g.FirstSeen, g.LastSeen, g.Replays}
	}
	return all
}

func TestAClusterSpreadsLettersAndAnswersAsOneServerDoes(t *testing.T) {
	const count = 3000
	s, cluster := newShop(t), servers.RedisCluster(t)
	records := standard(0, count)
	for _, r := range records {
		r.Headers[4].Value, r.Headers[5].Value = []byte(s.orders), []byte{0, 0, 0, 0}
	}
	s.Produce(s.dlt, records...)

	var seen []map[string]any
	for _, store := range []string{s.config.Store, cluster.URL} {
		s.config.Store = store
		// Two processes share the intake and the jobs.
		first, second := rig.Start(t, s.config), rig.Start(t, s.config)
		first.AwaitCount(count)
		replay := first.RunJob(object{"action": "replay", "select": object{"where": "value.id % 3 == 0"}})
		drop := second.RunJob(object{"action": "drop", "select": object{"q": "Oslo"}})
		seen = append(seen, answers(second.Client, s.orders))
		seen[len(seen)-1]["jobs"] = []string{rig.Counts(replay), rig.Counts(drop)}
	}
	assert.Equal(t, seen[0], seen[1])
	sent := s.Records(s.orders)
	require.Len(t, sent, 2*count/3)
	for i, r := range sent[:count/3] {
		require.Equal(t, []string{string(records[3*i].Value), string(r.Key)}, []string{string(r.Value), string(sent[count/3+i].Key)}, "both jobs keep the origin's order")
	}
	for _, primary := range cluster.Primaries(t) {
		var letters int64
		for _, key := range primary.Client.Keys(t.Context(), "*:heads").Val() {
			letters += primary.Client.HLen(t.Context(), key).Val()
		}
		assert.InEpsilon(t, count/3, letters, 0.1)
	}
}

func TestAListWaitsForAShardThatIsMoving(t *testing.T) {
	cluster := servers.RedisCluster(t)
	r := rig.Start(t, service.Config{Store: cluster.URL})
	for range 60 {
		r.Push(minimal)
	}
	from, to := cluster.Nodes[1], cluster.Nodes[2]
	finish := from.BeginMove(t, from.Client.Keys(t.Context(), "*:index").Val()[0], to)
	start := time.Now()
	r.Refused(http.StatusServiceUnavailable, "TRYAGAIN", "GET /v1/letters", nil)
	assert.Greater(t, time.Since(start), 2*time.Second, "it gave up too soon")
	finish()
	assert.Len(t, r.List(""), 60)
}

func TestNothingIsAcknowledgedThatAConnectedReplicaLacks(t *testing.T) {
	t.Parallel()
	valkey := servers.ValkeyBehindSentinel(t)
	s := newShop(t)
	s.config.Store = valkey.URL
	s.start().AwaitReadiness(http.StatusOK)
	s.fail(text("k", "v"))
	s.AwaitCount(1)
	replayed := s.replay(1, nil)
	returning := object{
		"origin": object{"topic": s.orders, "service": "billing"}, "key": object{"text": "k"}, "value": object{"text": "v"},
		"headers": []object{{"name": "redrive-id", "value": object{"text": replayID(replayed)}}},
	}

	valkey.Nodes[0].Proxy.StarvesReplicas.Store(true)
	for name, body := range map[string]any{"new": minimal, "returning": returning} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// Another process has a connection that has written nothing, and finds the letter there.
			for range 2 {
				rig.Start(t, service.Config{Store: valkey.URL}).With("Idempotency-Key", name).Refused(http.StatusServiceUnavailable, "0 of the 1", pushRoute, body)
			}
		})
	}
}
