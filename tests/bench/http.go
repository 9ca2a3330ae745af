package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redrive/redrive/tests/workload"
)

func pushBody(n int) []byte {
	f := workload.StandardFailure(n)
	return must(json.Marshal(map[string]any{
		"origin":  map[string]any{"topic": f.Topic, "partition": f.Partition, "offset": f.Offset, "service": f.Group},
		"failure": map[string]any{"type": f.Cause, "message": f.Message, "stack": f.Stack},
		"key":     map[string]any{"text": fmt.Sprintf("order-%d", n)},
		"value":   map[string]any{"text": string(workload.Order(n, 1024))},
	}))
}

func timePushes(c *contender, bodies [][]byte, connections int) result {
	defer c.stop()
	c.awaitListening()
	start := time.Now()
	var pushing sync.WaitGroup
	for share := range slices.Chunk(bodies, (len(bodies)+connections-1)/connections) {
		pushing.Go(func() {
			for _, body := range share {
				must(c.try(http.MethodPost, "/v1/letters", body))
			}
		})
	}
	pushing.Wait()
	return c.finish(len(bodies), float64(len(bodies))/time.Since(start).Seconds())
}

func (b *bench) push() {
	t := newTable("HTTP push, standard workload", "connections\tletters\tplain/s\tRedis/s\tratio\tSQLite/s")
	for _, load := range []struct{ connections, count int }{{1, *letters / 25}, {64, *letters / 4}} {
		bodies := make([][]byte, load.count)
		for n := range bodies {
			bodies[n] = pushBody(n)
		}
		redrive := func(store string) func() result {
			return func() result { return timePushes(b.startRedrive(store), bodies, load.connections) }
		}
		r := inTurn(func() result {
			plain := b.startBaseline("plain-push", func(c *contender) []string { return []string{c.address(), c.redis.Address} })
			return timePushes(plain, bodies, load.connections)
		}, redrive("redis"), redrive("sqlite"))
		t.row("%d\t%d\t%.0f\t%.0f\t%.1f\t%.0f", load.connections, load.count, r[0].perSecond, r[1].perSecond, r[1].perSecond/r[0].perSecond, r[2].perSecond)
	}
	check(t.Flush())
}

// In a route, {n} counts from 1 with each call. Each route finds the letters as the one before left them.
var timedRoutes = []string{
	"GET /v1/letters", "GET /v1/letters?state=all&topic=orders", "GET /v1/letters?key=order-{n}", "GET /v1/letters/{n}", "GET /v1/stats",
	"POST /v1/letters/{n}/drop", "POST /v1/letters/{n}/restore", `POST /v1/letters/{n}/replay {"to": "{destination}"}`,
}

const (
	smallStore    = 1000
	callsPerRoute = 300
)

// routes times each route on a small and a large store, in turn, so that both meet the same machine.
func (b *bench) routes() {
	destination, remove := b.fill(standardBacklog(0, 6))
	defer remove()
	t := newTable("HTTP routes, median time of one call", fmt.Sprintf("route\tstore\t%d letters\t%d letters\tratio", smallStore, *letters))
	sizes := []int{smallStore, *letters}
	var topics []string
	for _, size := range sizes {
		filled, remove := b.fill(standardBacklog(size, 1))
		defer remove()
		topics = append(topics, filled...)
	}
	for _, store := range []string{"redis", "sqlite"} {
		var stores []*contender
		for i, size := range sizes {
			c := b.startRedrive(store, "--kafka", b.kafka, "--topics", topics[i])
			await(10*time.Millisecond, func() bool { return c.stored() == int64(size) })
			stores = append(stores, c)
		}
		for _, route := range timedRoutes {
			times := timeRoute(stores, strings.ReplaceAll(route, "{destination}", destination[0]))
			name, _, _ := strings.Cut(route, " {")
			t.row("%s\t%s\t%v\t%v\t%.1f", name, store, times[0], times[1], float64(times[1])/float64(times[0]))
		}
		for _, c := range stores {
			c.stop()
		}
	}
	check(t.Flush())
}

func timeRoute(stores []*contender, route string) []time.Duration {
	times := make([][]time.Duration, len(stores))
	for n := 1; n <= callsPerRoute; n++ {
		parts := append(strings.SplitN(strings.ReplaceAll(route, "{n}", fmt.Sprint(n)), " ", 3), "")
		for i, c := range stores {
			start := time.Now()
			must(c.try(parts[0], parts[1], []byte(parts[2])))
			times[i] = append(times[i], time.Since(start))
		}
	}
	medians := make([]time.Duration, len(stores))
	for i := range times {
		slices.Sort(times[i])
		medians[i] = times[i][callsPerRoute/2].Round(time.Microsecond)
	}
	return medians
}
