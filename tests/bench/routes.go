//go:build real

package main

import (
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

	"github.com/dustin/go-humanize"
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
	routes = append(routes, toCallback, route{request: `POST /v1/letters {"value": {"text": "x"}}`, calls: calls})
	for _, request := range []string{
		"lambda:list GET /v1/letters", "lambda:list GET /v1/groups", "lambda:retry POST /v1/letters/7{n}/drop", `lambda:ingest POST /v1/letters {"value": null}`,
	} {
		routes = append(routes, route{request: request, calls: 90, first: 10})
	}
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
	whole := map[string][]wholeStoreWork{}
	b.timeRoutes("Routes, commands and screens, median time of one", []int{1000, *letters, *large}, routes, 2*calls+commands,
		func(store string, c *contender, source string) { whole[store] = b.timeWholeStore(store, c, source) })
	t := newTable("Work on the whole of the large store, letters a second", "Work", "Letters", "Redis", "SQLite", "Peak MiB")
	for i, work := range whole["redis"] {
		t.row(work.name, work.letters, work.perSecond, whole["sqlite"][i].perSecond, peaks(work.result, whole["sqlite"][i].result))
	}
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
	}, 4*writes, func(string, *contender, string) {})
}

// timeRoutes calls a small and a large store in turn, so that both meet the same machine.
// It verifies that the routes replayed so many letters, and then hands on the large store.
func (b *bench) timeRoutes(title string, sizes []int, routes []route, replays int, then func(store string, large *contender, source string)) {
	columns, cells := []any{"Route"}, make([][]any, len(routes))
	origin, remove := b.fill(standardBacklog(0, 6))
	defer remove()
	callback := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer callback.Close()
	config := filepath.Join(b.folder, "callback.yaml")
	check(os.WriteFile(config, fmt.Appendf(nil, "endpoints: {http: [{name: callback, url: %q, secret: key}]}", callback.URL), 0o600))

	var sources []string
	for _, size := range sizes {
		load := failedIn(origin[0], standardBacklog(size, 6))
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
		columns = append(columns, fmt.Sprint(map[string]string{"redis": "Redis", "sqlite": "SQLite"}[store], ", ", humanize.Comma(int64(sizes[0]))))
		for _, size := range sizes[1:] {
			columns = append(columns, size)
		}
		columns = append(columns, "Ratio")
		for i, r := range routes {
			if store == "sqlite" && strings.HasPrefix(r.request, "lambda:") {
				cells[i] = append(cells[i], slices.Repeat([]any{""}, len(sizes)+1)...)
				continue
			}
			times := b.time(r, stores, sources, origin[0])
			for _, took := range times {
				cells[i] = append(cells[i], took)
			}
			cells[i] = append(cells[i], ratio(times[len(times)-1], times[0]))
		}
		for _, c := range stores {
			if got := c.stats().Replayed; got != int64(replays) {
				log.Panicf("replayed %d letters, not %d", got, replays)
			}
		}
		b.closeBrowser()
		last := len(stores) - 1
		for _, c := range stores[:last] {
			c.stop()
		}
		then(store, stores[last], sources[last])
		stores[last].stop()
	}
	t := newTable(title, columns...)
	for i, r := range routes {
		name, _, _ := strings.Cut(r.request, ` {"`)
		t.row(append([]any{"`" + name + "`" + r.note}, cells[i]...)...)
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
