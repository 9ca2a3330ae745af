//go:build real

// Package faults_test sends numbered records through real processes while faults are injected, and then compares
// what was acknowledged with what is stored and with what an independent consumer received.
package faults_test

import (
	"flag"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9/logging"
	"github.com/stretchr/testify/assert"

	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
)

var (
	seed     = flag.Uint64("seed", 1, "chooses the faults, their order and the records' bytes")
	perStore = flag.Int("faults", 0, "so many faults on each store; 0 shares one of each kind out among them")
	records  = flag.Int("records", 8000, "at least so many records, over all stores")
	only     = flag.String("only", "", "inject only the faults whose names match this expression")
)

func TestMain(m *testing.M) {
	logging.Disable()
	rig.Main(m)
}

// storeKind starts a kind of store. SQLite has no servers.
type storeKind struct {
	name  string
	start func(testing.TB) *servers.Topology
}

var storeKinds = []storeKind{
	{"sqlite", func(tb testing.TB) *servers.Topology {
		return &servers.Topology{URL: "sqlite://" + tb.TempDir() + "/redrive.db"}
	}},
	{"redis", servers.SingleRedis},
	{"cluster", servers.RedisCluster},
	{"sentinel", servers.ValkeyBehindSentinel},
}

// plan returns the faults for each kind of store.
func plan(random *rand.Rand) [][]fault {
	plans := make([][]fault, len(storeKinds))
	shuffled := func() []fault {
		all := chosenFaults()
		random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		return all
	}
	if *perStore > 0 {
		for i, kind := range storeKinds {
			for range *perStore {
				plans[i] = append(plans[i], slices.DeleteFunc(shuffled(), func(f fault) bool { return !f.fits(kind.name) })...)
			}
			plans[i] = plans[i][:min(len(plans[i]), *perStore)]
		}
		return plans
	}
	all := shuffled()
	// Those that fit few stores are placed first, and so the others even the shares out.
	slices.SortStableFunc(all, func(a, b fault) int { return len(b.stores) - len(a.stores) })
	for _, f := range all {
		least := -1
		for i, kind := range storeKinds {
			if f.fits(kind.name) && f.isForEach {
				plans[i] = append(plans[i], f)
			} else if f.fits(kind.name) && (least < 0 || len(plans[i]) < len(plans[least])) {
				least = i
			}
		}
		if least >= 0 {
			plans[least] = append(plans[least], f)
		}
	}
	return plans
}

// The stores run side by side, on one Kafka cluster, because most of a fault's time is waiting.
func TestNothingIsLostUnderFaults(t *testing.T) {
	kafka := startKafka(t, len(storeKinds)+1)
	programs := buildPrograms(t)
	var running sync.WaitGroup
	for lane, faults := range plan(rand.New(rand.NewPCG(*seed, 0))) {
		running.Go(func() {
			t.Run(storeKinds[lane].name, func(t *testing.T) {
				w := newWorld(t, kafka, lane, storeKinds[lane], programs)
				found := w.run(faults, *records/len(storeKinds))
				t.Log(found)
				assert.True(t, found.isClean(), "seed %d", *seed)
				assert.Positive(t, found.calm)
			})
		})
	}
	running.Go(func() {
		t.Run("a build that acknowledges too soon is caught", func(t *testing.T) {
			broken := programs
			broken.usual = broken.hasty
			found := newWorld(t, kafka, len(storeKinds), storeKind{"hasty", servers.SingleRedis}, broken).run([]fault{fullRedis}, 500)
			t.Log(found)
			assert.NotEmpty(t, found.problems[lost])
		})
	})
	running.Wait()
}
