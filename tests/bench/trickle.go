//go:build real

package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/tests/workload"
)

// timeBursts returns the median time from sending a burst to an idle contender until its last letter is listed.
func (b *bench) timeBursts(size, bursts int, start func(topics []string) *contender) result {
	topics, remove := b.fill(standardBacklog(1, 1))
	defer remove()
	c, producer := start(topics), b.connect(kgo.ProducerLinger(0))
	defer c.stop()
	defer producer.Close()
	await(time.Millisecond, func() bool { return c.stored() == 1 })
	times := make([]time.Duration, bursts)
	for i := range times {
		records, last := make([]*kgo.Record, size), (i+1)*size
		for j := range records {
			records[j] = workload.Standard(i*size + j + 1)
			records[j].Topic = topics[0]
		}
		time.Sleep(20 * time.Millisecond)
		sent := time.Now()
		check(producer.ProduceSync(context.Background(), records...).FirstErr())
		await(100*time.Microsecond, func() bool {
			if c.store == "" {
				return c.stored() > int64(last)
			}
			return len(call[api.LetterPage](c, http.MethodGet, fmt.Sprint("/v1/letters?key=order-", last), "").Letters) > 0
		})
		times[i] = time.Since(sent)
	}
	slices.Sort(times)
	return c.finish(size*bursts+1, 1/times[bursts/2].Seconds())
}

func (b *bench) trickle() {
	t := newTable("From a send to Kafka until the letters are listed, while intake is idle", "Letters at once", "Plain", "Redis", "Difference", "SQLite")
	for _, load := range []struct{ size, bursts int }{{1, 101}, {1000, 5}} {
		r := inTurn(
			func() result {
				return b.timeBursts(load.size, load.bursts, func(topics []string) *contender { return b.startPlainIntake("plain-intake", topics) })
			},
			onEachStore(func(store string) result {
				return b.timeBursts(load.size, load.bursts, func(topics []string) *contender { return b.startIntake(store, topics) })
			})...)
		t.row(load.size, r[0].each(), r[1].each(), r[1].each()-r[0].each(), r[2].each())
	}
	check(t.Flush())
}
