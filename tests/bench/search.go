//go:build real

package main

import (
	"bytes"
	"log"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/redrive/redrive/internal/api"
)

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

// search follows the cursors to the end.
func (c *contender) search(parameter, value string) (examined int64) {
	for page := (api.LetterPage{}); examined == 0 || page.Next != ""; examined += page.Scan.Examined {
		page = call[api.LetterPage](c, http.MethodGet, "/v1/letters?"+url.Values{parameter: {value}, "cursor": {page.Next}}.Encode(), "")
	}
	return examined
}

func (b *bench) search() {
	t := newTable("Text search, letters a second", "Input", "Letters", "Plain consumer", "Redis", "Ratio", "SQLite", "Peak MiB")
	for _, load := range append([]backlog{standardBacklog(*large, 6), standardBacklog(*letters, 6)}, otherBacklogs()...) {
		if load.topics > 1 {
			continue
		}
		topics, remove := b.fill(load)
		rate := func(examined int64, took time.Duration) float64 {
			if examined != int64(load.count) {
				log.Panicf("examined %d letters, not %d", examined, load.count)
			}
			return float64(examined) / took.Seconds()
		}
		stores := map[string]*contender{}
		for _, store := range []string{"redis", "sqlite"} {
			stores[store] = b.startIntake(store, topics)
			stores[store].awaitStored(load.count)
		}
		r := inTurn(func() result { return result{perSecond: rate(b.searchTopic(topics[0]))} }, onEachStore(func(store string) result {
			start, examined := time.Now(), stores[store].search("q", absentText)
			return result{perSecond: rate(examined, time.Since(start)), peakMiB: stores[store].peakMiB()}
		})...)
		for _, c := range stores {
			c.stop()
		}
		remove()
		t.row(load.name, load.count, r[0].perSecond, r[1].perSecond, ratio(r[1].perSecond, r[0].perSecond), r[2].perSecond, peaks(r[1], r[2]))
	}
	check(t.Flush())
}
