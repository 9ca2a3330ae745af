//go:build real

package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/redrive/redrive/tests/workload"
)

func pushBody(n, size int) []byte {
	f := workload.StandardFailure(n)
	return must(json.Marshal(map[string]any{
		"origin":  map[string]any{"topic": f.Topic, "partition": f.Partition, "offset": f.Offset, "service": f.Group},
		"failure": map[string]any{"type": f.Cause, "message": f.Message, "stack": f.Stack},
		"key":     map[string]any{"text": fmt.Sprintf("order-%d", n)},
		"value":   map[string]any{"text": string(workload.Order(n, size))},
	}))
}

func timePushes(c *contender, bodies [][]byte, connections int) result {
	defer c.stop()
	c.awaitListening()
	return c.finish(len(bodies), c.postAll("/v1/letters", bodies, connections))
}

// postAll writes requests that were made beforehand, as load generators do, and so leaves the cores to the contender.
func (c *contender) postAll(path string, bodies [][]byte, connections int) (perSecond float64) {
	requests := make([][]byte, len(bodies))
	for i, body := range bodies {
		requests[i] = fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n", path, c.address(), len(body))
		if c.keyed {
			requests[i] = fmt.Appendf(requests[i], "Melp-PartitionKey: %s\r\n", rand.Text())
		}
		requests[i] = append(append(requests[i], "\r\n"...), body...)
	}
	runtime.GC()
	start := time.Now()
	var pushing sync.WaitGroup
	for share := range slices.Chunk(requests, (len(bodies)+connections-1)/connections) {
		pushing.Go(func() {
			connection := must(new(net.Dialer).DialContext(context.Background(), "tcp", c.address()))
			defer connection.Close()
			answers := bufio.NewReaderSize(connection, 16<<10)
			for _, request := range share {
				must(connection.Write(request))
				response := must(http.ReadResponse(answers, nil)) //nolint:bodyclose // It is, below.
				if response.StatusCode >= http.StatusMultipleChoices {
					log.Panicf("POST %s: %s", path, must(io.ReadAll(response.Body)))
				}
				check(response.Body.Close())
			}
		})
	}
	pushing.Wait()
	return float64(len(bodies)) / time.Since(start).Seconds()
}

func (b *bench) push() {
	t := newTable("HTTP push", "Connections", "Value's bytes", "Letters", "Plain", "Redis", "Ratio", "SQLite", "Peak MiB")
	for _, load := range []struct{ connections, size, count int }{{1, 1024, *letters / 100}, {64, 1024, *letters}, {64, 100, *letters / 4}, {64, 500_000, *letters / 200}} {
		bodies := make([][]byte, load.count)
		for n := range bodies {
			bodies[n] = pushBody(n, load.size)
		}
		r := inTurn(func() result {
			plain := b.startBaseline("plain-push", func(c *contender) []string { return []string{c.address(), c.redis.Address} })
			return timePushes(plain, bodies, load.connections)
		}, onEachStore(func(store string) result { return timePushes(b.startRedrive(store), bodies, load.connections) })...)
		t.row(load.connections, load.size, load.count, r[0].perSecond, r[1].perSecond, ratio(r[1].perSecond, r[0].perSecond), r[2].perSecond, peaks(r[1], r[2]))
	}
	check(t.Flush())
}
