package main

import (
	"bytes"
	"encoding/json"
	"fmt"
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

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/tests/workload"
)

// route is timed over so many calls. Each finds the letters as the one before left them.
type route struct {
	// request is one of HTTP, a command, or the address of a screen. In it, {n} counts the calls from first,
	// {source} and {origin} are the topics, and {group} is a group.
	request      string
	calls, first int
	note         string
}

func (b *bench) routes() {
	const calls = 300
	var routes []route
	for _, request := range []string{
		"GET /v1/letters", "GET /v1/letters?state=all&topic={origin}", "GET /v1/letters?key=order-{n}", "GET /v1/letters/{n}",
		"GET /v1/letters?source={source}", "GET /v1/letters?group={group}", "GET /v1/groups", "GET /v1/groups/{group}", "GET /v1/stats",
		`POST /v1/letters/{n}/preview {"patch": {"city": "Graz"}}`,
		"POST /v1/letters/{n}/drop", "POST /v1/letters/{n}/restore", "POST /v1/letters/{n}/replay",
	} {
		routes = append(routes, route{request: request, calls: calls, first: 1})
	}
	toCallback := route{`POST /v1/letters/{n}/replay {"to": {"endpoint": "callback"}}`, calls, calls + 1, ", to a callback"}
	routes = append(routes, toCallback)
	const commands, screens = 21, 11
	for _, command := range []string{
		"groups", "groups {group}", "ls", "ls --group {group} --since 1d", "show {n}", "stats", "push --value x", "replay {n}", "drop 8{n} --yes", "restore 8{n} --yes",
		"drop 9{n} 8{n} --yes", "restore 9{n} 8{n} --yes", "jobs", "jobs 1", "alerts", "rules", "audit", "check --store {store} --kafka {kafka} --topics {source}",
	} {
		first := 10
		if command == "replay {n}" {
			first = 2*calls + 1
		}
		routes = append(routes, route{request: "redrive " + command, calls: commands, first: first})
	}
	for _, screen := range []string{"", "groups/{group}", "letters", "letters?topic={origin}&state=all", "letters/{n}", "jobs", "jobs/1", "alerts", "rules", "audit"} {
		routes = append(routes, route{request: "/#/" + screen, calls: screens, first: 1})
	}
	var rows bytes.Buffer
	b.timeRoutes("Routes, commands and screens, median time of one", []int{1000, *large}, routes, 2*calls+commands,
		func(store string, c *contender) { b.timeWholeStore(&rows, store, c) })
	t := newTable("Work on the whole of the large store", "work\tstore\tletters\tletters/s\tpeak MiB")
	must(rows.WriteTo(t))
	check(t.Flush())
}

func (b *bench) olderRoutes() {
	const reads, writes, lists = 90, 20, 3
	f := workload.StandardFailure(0)
	value, stack := must(json.Marshal(string(workload.Order(0, 1024)))), must(json.Marshal(f.Stack))
	b.timeRoutes("Routes of the older APIs, median time of one call", []int{100, *letters}, []route{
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
	}, 4*writes, func(string, *contender) {})
}

// timeRoutes calls a small and a large store in turn, so that both meet the same machine.
// It verifies that the routes replayed so many letters, and then hands on the large store.
func (b *bench) timeRoutes(title string, sizes []int, routes []route, replays int, then func(store string, large *contender)) {
	t := newTable(title, fmt.Sprintf("route\tstore\t%d letters\t%d letters\tratio\tpeak MiB so far", sizes[0], sizes[1]))
	origin, remove := b.fill(standardBacklog(0, 6))
	defer remove()
	callback := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer callback.Close()
	config := filepath.Join(b.folder, "callback.yaml")
	check(os.WriteFile(config, fmt.Appendf(nil, "endpoints: {http: [{name: callback, url: %q, secret: key}]}", callback.URL), 0o600))

	var sources []string
	for _, size := range sizes {
		load := failedIn(origin[0], standardBacklog(size, 1))
		load.compression = kgo.Lz4Compression()
		filled, remove := b.fill(load)
		defer remove()
		sources = append(sources, filled...)
	}
	for _, store := range []string{"redis", "sqlite"} {
		stores := make([]*contender, len(sizes))
		for i, size := range sizes {
			stores[i] = b.startRedrive(store, "--config", config, "--kafka", b.kafka, "--topics", sources[i])
			stores[i].awaitStored(size)
		}
		for _, r := range routes {
			times := b.time(r, stores, sources, origin[0])
			name, _, _ := strings.Cut(r.request, ` {"`)
			t.row("%s%s\t%s\t%v\t%v\t%.1f\t%d, %d", name, r.note, store, times[0], times[1], float64(times[1])/float64(times[0]), stores[0].peakMiB(), stores[1].peakMiB())
		}
		for _, c := range stores {
			if got := c.stats().Replayed; got != int64(replays) {
				log.Panicf("replayed %d letters, not %d", got, replays)
			}
		}
		b.closeBrowser()
		stores[0].stop()
		then(store, stores[1])
		stores[1].stop()
	}
	check(t.Flush())
}

func (b *bench) time(r route, stores []*contender, sources []string, origin string) []time.Duration {
	times, group := make([][]time.Duration, len(stores)), call[api.Letter](stores[0], http.MethodGet, "/v1/letters/1", "").Group
	for n := r.first; n < r.first+r.calls; n++ {
		for i, c := range stores {
			request := strings.NewReplacer("{n}", strconv.Itoa(n), "{source}", sources[i], "{origin}", origin, "{group}", group, "{store}", c.store, "{kafka}", b.kafka).Replace(r.request)
			times[i] = append(times[i], b.timeOne(c, request))
		}
	}
	medians := make([]time.Duration, len(stores))
	for i := range times {
		slices.Sort(times[i])
		medians[i] = times[i][r.calls/2].Round(time.Microsecond)
	}
	return medians
}
