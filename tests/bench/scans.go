//go:build real

package main

import (
	"bytes"
	"fmt"
	"log"
	"net/http"
	"path/filepath"
	"time"

	"github.com/redrive/redrive/internal/api"
)

type lineCounter int64

func (c *lineCounter) Write(p []byte) (int, error) {
	*c += lineCounter(bytes.Count(p, []byte("\n")))
	return len(p), nil
}

type wholeStoreWork struct {
	name    string
	letters int64
	result
}

// timeWholeStore times each kind of work that reads or changes every letter. Each starts in a new process.
func (b *bench) timeWholeStore(store string, c *contender, source string) (all []wholeStoreWork) {
	row := func(name string, work func() (int64, time.Duration)) {
		c.restart()
		letters, took := work()
		all = append(all, wholeStoreWork{name, letters, result{perSecond: float64(letters) / took.Seconds(), peakMiB: c.peakMiB()}})
	}
	open := c.stats().Open
	timed := func(work func() int64) func() (int64, time.Duration) {
		return func() (int64, time.Duration) {
			start := time.Now()
			if got := work(); got != open {
				log.Panicf("went through %d letters, not %d", got, open)
			}
			return open, time.Since(start)
		}
	}
	row("Search by `where`", timed(func() int64 { return c.search("where", "value.id < 0") }))
	row("`redrive export`", timed(func() int64 {
		var lines lineCounter
		export := b.command(c, "export")
		export.Stdout = &lines
		check(export.Run())
		return int64(lines)
	}))
	group := call[api.GroupPage](c, http.MethodGet, "/v1/groups", "").Groups[0].ID
	file := filepath.Join(c.folder, "group.jsonl")
	check(b.command(c, "export", "--group", group, "--output", file).Run())
	empty := b.startRedrive(store)
	empty.awaitListening()
	start := time.Now()
	check(b.command(empty, "import", file).Run())
	took, imported := time.Since(start), empty.stats().Open
	all = append(all, wholeStoreWork{"`redrive import` of one group", imported, result{perSecond: float64(imported) / took.Seconds(), peakMiB: empty.peakMiB()}})
	empty.stop()
	for _, j := range [][2]string{
		{"Replay one group", fmt.Sprintf(`"action": "replay", "select": {"group": %q}`, group)},
		{"Replay the rest", fmt.Sprintf(`"action": "replay", "select": {"source": %q}`, source)},
		{"Purge", `"action": "purge", "select": {"state": "replayed"}`},
	} {
		row(j[0], func() (int64, time.Duration) { return c.runJob(`{"start": true, ` + j[1] + `}`) })
	}
	return all
}
