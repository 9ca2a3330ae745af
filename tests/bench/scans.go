//go:build real

package main

import (
	"bytes"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"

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

const absentText = "no such text"

// searchTopic reads each partition side by side. It minds letter case, and so has less to do than Redrive.
func (b *bench) searchTopic(topic string) (examined int64, took time.Duration) {
	start, client := time.Now(), must(sarama.NewClient([]string{b.kafka}, batchingSettings()))
	defer client.Close()
	consumer, text := must(sarama.NewConsumerFromClient(client)), []byte(absentText)
	var reading sync.WaitGroup
	for _, partition := range must(client.Partitions(topic)) {
		records, end := must(consumer.ConsumePartition(topic, partition, sarama.OffsetOldest)), must(client.GetOffset(topic, partition, sarama.OffsetNewest))
		examined += end
		// Closing waits for a fetch, which is no part of the search.
		defer records.Close()
		reading.Go(func() {
			for range end {
				m := <-records.Messages()
				if bytes.Contains(m.Key, text) || bytes.Contains(m.Value, text) || slices.ContainsFunc(m.Headers, func(h *sarama.RecordHeader) bool { return bytes.Contains(h.Value, text) }) {
					log.Panic("a record has the text")
				}
			}
		})
	}
	reading.Wait()
	return examined, time.Since(start)
}

// timeWholeStore times each kind of work that reads or changes every letter. Each starts in a new process.
func (b *bench) timeWholeStore(store string, c *contender, source string) (all []wholeStoreWork) {
	row := func(name string, work func() (int64, time.Duration)) {
		c.restart()
		letters, took := work()
		all = append(all, wholeStoreWork{name, letters, result{perSecond: float64(letters) / took.Seconds(), peakMiB: c.peakMiB()}})
	}
	row("A plain consumer searches the topic", func() (int64, time.Duration) { return b.searchTopic(source) })
	all[0].peakMiB = 0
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
	for _, search := range [][2]string{{"q", absentText}, {"where", "value.id < 0"}} {
		name, value := search[0], search[1]
		row("Search by `"+name+"`", timed(func() (examined int64) {
			for page := (api.LetterPage{}); examined == 0 || page.Next != ""; examined += page.Scan.Examined {
				page = call[api.LetterPage](c, http.MethodGet, "/v1/letters?"+url.Values{name: {value}, "cursor": {page.Next}}.Encode(), "")
			}
			return examined
		}))
	}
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
