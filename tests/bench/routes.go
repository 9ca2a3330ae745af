package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/tests/workload"
)

// route is timed over so many calls. Each finds the letters as the one before left them.
type route struct {
	// In request, {n} counts the calls from first, and {source} and {origin} are the topics.
	request      string
	calls, first int
	note         string
}

func (b *bench) routes() {
	const calls = 300
	var routes []route
	for _, request := range []string{
		"GET /v1/letters", "GET /v1/letters?state=all&topic={origin}", "GET /v1/letters?key=order-{n}", "GET /v1/letters/{n}", "GET /v1/stats",
		"POST /v1/letters/{n}/drop", "POST /v1/letters/{n}/restore", "POST /v1/letters/{n}/replay",
	} {
		routes = append(routes, route{request: request, calls: calls, first: 1})
	}
	toCallback := route{`POST /v1/letters/{n}/replay {"to": {"endpoint": "callback"}}`, calls, calls + 1, ", to a callback"}
	b.timeRoutes("HTTP routes, median time of one call", 1000, append(routes, toCallback), 2*calls)
}

func (b *bench) olderRoutes() {
	const reads, writes, lists = 90, 20, 3
	f := workload.StandardFailure(0)
	value, stack := must(json.Marshal(string(workload.Order(0, 1024)))), must(json.Marshal(f.Stack))
	b.timeRoutes("Routes of the older APIs, median time of one call", 100, []route{
		{"GET /dlq/find/{n}", reads, 1, ""},
		{"GET /api/dlq/stats", reads, 1, ""},
		{"GET /api/dlq/stats/{source}", reads, 1, ""},
		{"GET /api/dlq/inspect/{source}", reads, 1, ""},
		{"GET /api/dead-letters/{n}", reads, 1, ""},
		{"GET /dlq/all", lists, 1, ""},
		{"GET /api/dead-letters", lists, 1, ""},
		{"GET /api/dead-letters?expand=true", lists, 1, ""},
		{"GET /dlq/retry/{n}", writes, 1, ""},
		{"POST /api/dead-letters/{n}", writes, 21, ""},
		{"DELETE /api/dead-letters/{n}", writes, 41, ""},
		{`POST /api/dlq/reprocess {"dltTopic": "{source}", "mainTopic": "{origin}", "maxRecords": 2}`, writes, 1, ", 2 letters"},
		{fmt.Sprintf(`POST /dlq/push {"message": %s, "exception": %s}`, value, stack), reads, 1, ""},
		{fmt.Sprintf(`POST /api/dead-letters {"service": "s{n}", "topic": "t", "payload": %s, "exceptionInfo": %s}`, value, stack), reads, 1, ""},
	}, 4*writes)
}

// timeRoutes calls a small and a large store in turn, so that both meet the same machine.
// It verifies that the routes replayed so many letters.
func (b *bench) timeRoutes(title string, small int, routes []route, replays int) {
	t := newTable(title, fmt.Sprintf("route\tstore\t%d letters\t%d letters\tratio\tpeak MiB so far", small, *letters))
	origin, remove := b.fill(standardBacklog(0, 6))
	defer remove()
	callback := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer callback.Close()
	config := filepath.Join(b.folder, "callback.yaml")
	check(os.WriteFile(config, fmt.Appendf(nil, "endpoints: {http: [{name: callback, url: %q, secret: key}]}", callback.URL), 0o600))

	sizes := []int{small, *letters}
	var sources []string
	for _, size := range sizes {
		load := standardBacklog(size, 1)
		load.record = func(n int) *kgo.Record {
			record, failure := workload.Standard(n), workload.StandardFailure(n)
			failure.Topic = origin[0]
			record.Headers = failure.Headers()
			return record
		}
		filled, remove := b.fill(load)
		defer remove()
		sources = append(sources, filled...)
	}
	for _, store := range []string{"redis", "sqlite"} {
		stores := make([]*contender, len(sizes))
		for i, size := range sizes {
			stores[i] = b.startRedrive(store, "--config", config, "--kafka", b.kafka, "--topics", sources[i])
			await(10*time.Millisecond, func() bool { return stores[i].stored() == int64(size) })
			stores[i].restart()
		}
		for _, r := range routes {
			times := r.time(stores, sources, origin[0])
			name, _, _ := strings.Cut(r.request, " {")
			t.row("%s%s\t%s\t%v\t%v\t%.1f\t%d, %d", name, r.note, store, times[0], times[1], float64(times[1])/float64(times[0]), stores[0].peakMiB(), stores[1].peakMiB())
		}
		for _, c := range stores {
			if got := c.stats().Replayed; got != int64(replays) {
				log.Panicf("replayed %d letters, not %d", got, replays)
			}
			c.stop()
		}
	}
	check(t.Flush())
}

func (r route) time(stores []*contender, sources []string, origin string) []time.Duration {
	times := make([][]time.Duration, len(stores))
	for n := r.first; n < r.first+r.calls; n++ {
		for i, c := range stores {
			request := strings.NewReplacer("{n}", strconv.Itoa(n), "{source}", sources[i], "{origin}", origin).Replace(r.request)
			parts := append(strings.SplitN(request, " ", 3), "")
			start := time.Now()
			check(c.try(parts[0], parts[1], []byte(parts[2]), io.Discard))
			times[i] = append(times[i], time.Since(start))
		}
	}
	medians := make([]time.Duration, len(stores))
	for i := range times {
		slices.Sort(times[i])
		medians[i] = times[i][r.calls/2].Round(time.Microsecond)
	}
	return medians
}
