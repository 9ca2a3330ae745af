package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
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
	return c.finish(len(bodies), c.postAll("/v1/letters", bodies, connections))
}

func (c *contender) postAll(path string, bodies [][]byte, connections int) (perSecond float64) {
	start := time.Now()
	var pushing sync.WaitGroup
	for share := range slices.Chunk(bodies, (len(bodies)+connections-1)/connections) {
		pushing.Go(func() {
			for _, body := range share {
				check(c.try(http.MethodPost, path, body, io.Discard))
			}
		})
	}
	pushing.Wait()
	return float64(len(bodies)) / time.Since(start).Seconds()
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
