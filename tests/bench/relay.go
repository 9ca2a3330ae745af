//go:build real

package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/tests/servers"
	"github.com/redrive/redrive/tests/workload"
)

func (b *bench) startRelay(sections string) *contender {
	c := b.newContender(false)
	file := filepath.Join(c.folder, "melp.yaml")
	check(os.WriteFile(file, fmt.Appendf(nil, "endpoints: {kafka: [{name: main, endpoint: %q}]}\n%s", b.kafka, sections), 0o600))
	return c.start(b.redrive, "relay", "-f", file, "--listen", c.address(), "-l", "error")
}

func (b *bench) send() {
	t := newTable("Relay, sends to 6 partitions, acks=all", "Connections", "Keyed", "Bytes", "Records", "Plain", "Redrive", "Ratio", "Peak MiB")
	client := b.connect()
	defer client.Close()
	for _, load := range []struct {
		connections, size, count int
		keyed                    bool
	}{{1, 1024, *letters / 10, false}, {64, 1024, *letters / 2, false}, {64, 1024, *letters / 2, true}, {64, 100_000, *letters / 50, false}} {
		topic, remove := b.fill(standardBacklog(0, 6))
		bodies := make([][]byte, load.count)
		for n := range bodies {
			bodies[n] = workload.Order(n, load.size)
		}
		timeSends := func(c *contender) result {
			defer c.stop()
			c.keyed = load.keyed
			c.awaitListening()
			before := recordsIn(client, topic)
			check(c.try(http.MethodPost, "/send/orders", bodies[0], io.Discard))
			perSecond := c.postAll("/send/orders", bodies, load.connections)
			if got := recordsIn(client, topic) - before - 1; got != int64(load.count) {
				log.Panicf("%d records arrived, not %d", got, load.count)
			}
			return result{perSecond: perSecond, peakMiB: c.peakMiB()}
		}
		r := inTurn(func() result {
			c := b.newContender(false)
			return timeSends(c.start(must(os.Executable()), "plain-sender", c.address(), b.kafka, topic[0]))
		}, func() result {
			return timeSends(b.startRelay(fmt.Sprintf("producers: {kafka: [{id: orders, topic: %s, auth: {anon: true}}]}", topic[0])))
		})
		remove()
		t.row(load.connections, load.keyed, load.size, load.count, r[0].perSecond, r[1].perSecond, ratio(r[1].perSecond, r[0].perSecond), r[1].peakMiB)
	}
	check(t.Flush())
}

func recordsIn(client *kgo.Client, topics []string) (records int64) {
	must(kadm.NewClient(client).ListEndOffsets(context.Background(), topics...)).Each(func(end kadm.ListedOffset) { records += end.Offset })
	return records
}

// timeDeliveries times a contender from the first record that its callback takes to the last.
func timeDeliveries(count int, pause time.Duration, start func(url string) *contender) result {
	var mutex sync.Mutex
	var first, last time.Time
	seen := map[string]bool{}
	callback := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		must(io.Copy(io.Discard, r.Body))
		time.Sleep(pause)
		mutex.Lock()
		defer mutex.Unlock()
		if seen[r.Header.Get("Melp-Partition")+"/"+r.Header.Get("Melp-Offset")], last = true, time.Now(); first.IsZero() {
			first = last
		}
	}))
	defer callback.Close()
	c := start(callback.URL)
	defer c.stop()
	var r result
	await(10*time.Millisecond, func() bool {
		mutex.Lock()
		defer mutex.Unlock()
		r.perSecond = float64(count-1) / last.Sub(first).Seconds()
		return len(seen) == count
	})
	r.peakMiB = c.peakMiB()
	return r
}

func (b *bench) deliver() {
	t := newTable("Relay, deliveries", "Input", "`concurrency`", "Records", "Plain", "Redrive", "Ratio", "Peak MiB")
	for _, load := range []struct {
		name                                 string
		partitions, concurrency, size, count int
		pause                                time.Duration
	}{
		{"1 partition", 1, 1, 1024, *letters / 5, 0},
		{"6 partitions", 6, 1, 1024, *letters / 2, 0},
		{"6 partitions, 100 KB values", 6, 1, 100_000, *letters / 25, 0},
		{"1 partition, a 5 ms callback", 1, 32, 1024, *letters / 100, 5 * time.Millisecond},
	} {
		records := standardBacklog(load.count, load.partitions)
		records.record = func(n int) *kgo.Record {
			return &kgo.Record{Key: fmt.Append(nil, "order-", n), Value: workload.Order(n, load.size), Headers: []kgo.RecordHeader{{Key: "Content-Type", Value: []byte("application/json")}}}
		}
		topic, remove := b.fill(records)
		r := inTurn(func() result {
			return timeDeliveries(load.count, load.pause, func(url string) *contender {
				return b.newContender(false).start(must(os.Executable()), "plain-deliverer", b.kafka, servers.UniqueName(), topic[0], url)
			})
		}, func() result {
			return timeDeliveries(load.count, load.pause, func(url string) *contender {
				return b.startRelay(fmt.Sprintf("consumers: {kafka: [{id: a, topics: %s, group: %s, start: oldest, concurrency: %d, callback: {url: %q}}]}",
					topic[0], servers.UniqueName(), load.concurrency, url))
			})
		})
		remove()
		t.row(load.name, load.concurrency, load.count, r[0].perSecond, r[1].perSecond, ratio(r[1].perSecond, r[0].perSecond), r[1].peakMiB)
	}
	check(t.Flush())
}
