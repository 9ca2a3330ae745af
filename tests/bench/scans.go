package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"path/filepath"
	"time"

	"github.com/redrive/redrive/internal/api"
)

type lineCounter int64

func (c *lineCounter) Write(p []byte) (int, error) {
	*c += lineCounter(bytes.Count(p, []byte("\n")))
	return len(p), nil
}

// timeWholeStore adds a row for each kind of work that reads or changes every letter. Each starts in a new process.
func (b *bench) timeWholeStore(rows io.Writer, store string, c *contender) {
	row := func(name string, work func() (int64, time.Duration)) {
		c.restart()
		letters, took := work()
		fmt.Fprintf(rows, "%s\t%s\t%d\t%.0f\t%d\n", name, store, letters, float64(letters)/took.Seconds(), c.peakMiB())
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
	for name, value := range map[string]string{"q": "no such text", "where": "value.id < 0"} {
		row("search by "+name, timed(func() (examined int64) {
			for page := (api.LetterPage{}); examined == 0 || page.Next != ""; examined += page.Scan.Examined {
				page = call[api.LetterPage](c, http.MethodGet, "/v1/letters?"+url.Values{name: {value}, "cursor": {page.Next}}.Encode(), "")
			}
			return examined
		}))
	}
	row("redrive export", timed(func() int64 {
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
	fmt.Fprintf(rows, "redrive import of one group\t%s\t%d\t%.0f\t%d\n", store, imported, float64(imported)/took.Seconds(), empty.peakMiB())
	empty.stop()
	for _, j := range [][2]string{
		{"replay one group", fmt.Sprintf(`"action": "replay", "select": {"group": %q}`, group)},
		{"replay the rest", `"action": "replay", "select": {}`},
		{"purge", `"action": "purge", "select": {"state": "replayed"}`},
	} {
		row(j[0], func() (int64, time.Duration) { return c.runJob(`{"start": true, ` + j[1] + `}`) })
	}
}
