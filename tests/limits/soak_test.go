//go:build real

package limits_test

import (
	"flag"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/workload"
)

var soak = flag.Duration("soak", 0, "how long the soak lasts; without it, there are only enough rounds to show that it works")

func gauge(metrics, name string) float64 {
	value, _ := strconv.ParseFloat(regexp.MustCompile(`(?m)^` + name + ` (.*)$`).FindStringSubmatch(metrics)[1], 64)
	return value
}

// Each round has intake, pushes, reads, a search, a job and an export, while retention and alerts run beside them.
func TestMemoryAndGoroutinesStayFlat(t *testing.T) {
	t.Parallel()
	const perRound, leastRounds = 200, 8
	k := rig.NewKafka(t)
	orders, dlt := k.Topic("orders", 6), k.Topic("orders.DLT", 1)
	t.Cleanup(func() { k.Delete(orders, dlt) })
	p := serve(t, "--kafka", k.Address, "--topics", dlt, "--config-text", "{retention: {replayed: 5s, archive: none}, alerts: {every: 5s}}")
	samples := map[string][]float64{}
	rounds := time.NewTicker(time.Second)
	defer rounds.Stop()
	for round, start := 0, time.Now(); round < leastRounds || time.Since(start) < *soak; round++ {
		records := make([]*kgo.Record, perRound)
		for i := range records {
			failure := workload.StandardFailure(round*perRound + i)
			failure.Topic = orders
			records[i] = workload.Standard(round*perRound + i)
			records[i].Headers = failure.Headers()
		}
		k.Produce(dlt, records...)
		pushed := p.Push(fmt.Sprintf(`{"origin": {"topic": %q}, "value": null}`, orders))
		rig.Eventually(t, "intake", func() bool { return p.Stats().Open == perRound+1 })
		for _, path := range []string{"/", "/v1/groups", "/v1/letters?q=kettle", "/v1/letters?where=value.id<0", "/v1/export", "/v1/alerts", fmt.Sprint("/v1/letters/", pushed.ID)} {
			assert.Equal(t, http.StatusOK, p.Do("GET "+path, nil).Status, path)
		}
		assert.EqualValues(t, perRound+1, p.RunJob(`{"action": "replay", "select": {}}`).Done)
		metrics := p.Do("GET /metrics", nil).Body
		for _, name := range []string{"go_goroutines", "process_open_fds", "process_resident_memory_bytes", "go_memstats_next_gc_bytes"} {
			samples[name] = append(samples[name], gauge(metrics, name))
		}
		<-rounds.C
	}
	for name, values := range samples {
		// The first quarter is for warming up.
		quarter := len(values) / 4
		median := func(from int) float64 { return slices.Sorted(slices.Values(values[from : from+quarter]))[quarter/2] }
		early, late := median(quarter), median(len(values)-quarter)
		t.Logf("%s over %d rounds: %.0f in the second quarter, %.0f in the last", name, len(values), early, late)
		if *soak > 0 || name == "go_goroutines" {
			assert.Less(t, late, 1.1*early+5, name)
		}
	}
}
