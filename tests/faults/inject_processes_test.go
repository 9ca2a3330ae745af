//go:build real

package faults_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/internal/lambda"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
	"github.com/redrive/redrive/tests/workload"
)

type moment bool

const beforeRequest, afterReply moment = false, true

// These are Kafka's numbers for its requests.
const produce, fetch, offsetCommit = 0, 1, 8

func (w *world) trap(proxies []*servers.Proxy, matches func([]byte) bool, at moment, then func()) {
	trap := &servers.Trap{Matches: matches, AfterReply: bool(at), Then: then}
	for _, proxy := range proxies {
		proxy.Trap.Store(trap)
	}
	await(w.t, "a trap to spring", trap.Sprung.Load)
}

func (w *world) trapKafka(kind uint16, at moment, then func()) {
	var lanes []*servers.Proxy
	for _, b := range w.kafka.brokers {
		lanes = append(lanes, b.Lanes[w.lane])
	}
	w.trap(lanes, func(request []byte) bool {
		return len(request) > 21 && binary.BigEndian.Uint16(request[4:]) == kind && bytes.HasPrefix(request[14:], []byte("redrive"))
	}, at, then)
}

func (w *world) trapStore(matches func([]byte) bool, at moment, then func()) {
	var proxies []*servers.Proxy
	for _, node := range w.store.Nodes {
		proxies = append(proxies, node.Proxy)
	}
	w.trap(proxies, func(request []byte) bool { return bytes.Contains(request, []byte("evalsha")) && matches(request) }, at, then)
}

// A script's keys, which come first, show what it is for.
func names(request []byte, table string) bool {
	return bytes.Contains(request, []byte(":"+table+"\r\n"))
}

func isInsert(request []byte) bool {
	return names(request, "frames") && names(request, "counts-by-group-open")
}

func isSettlement(request []byte) bool {
	return names(request, "counts-by-group-replaying") && names(request, "counts-by-group-replayed")
}

func isClaim(request []byte) bool {
	return names(request, "counts-by-group-replaying") && !isSettlement(request)
}

func killBeforeTheWrite(w *world) {
	if w.store.Nodes == nil {
		w.trapKafka(fetch, afterReply, w.killAll)
	} else {
		w.trapStore(isInsert, beforeRequest, w.killAll)
	}
}

func killOneMidBatch(w *world) {
	victim := w.anyProcess()
	w.trapKafka(produce, afterReply, func() { victim.signal(syscall.SIGKILL) })
}

func dropStoreReplies(w *world) {
	for _, write := range []func([]byte) bool{isInsert, isClaim, isSettlement, func(request []byte) bool { return names(request, "jobs") }} {
		w.trapStore(write, afterReply, nil)
	}
}

func dropKafkaReplies(w *world) {
	w.trapKafka(produce, afterReply, nil)
	w.trapKafka(offsetCommit, afterReply, nil)
}

// freezeAWorker stops the only process while it has a batch claimed and every partition, and has another take all of that over.
func freezeAWorker(w *world) {
	frozen, other := w.processes[0], w.processes[1]
	other.signal(syscall.SIGTERM)
	w.trapKafka(produce, beforeRequest, func() { frozen.signal(syscall.SIGSTOP) })
	require.NoError(w.t, other.start())
	if w.store.Nodes == nil {
		// One that is frozen with SQLite's lock holds up the other, so there it just sleeps past the lease.
		time.Sleep(12 * time.Second)
	} else {
		w.awaitFlow()
	}
	frozen.signal(syscall.SIGCONT)
}

// skewClocks puts more than a job's lease between them, so that one keeps taking the other's jobs.
func skewClocks(w *world) {
	w.signalAll(syscall.SIGTERM)
	for i, skew := range []string{"7s", "-7s"} {
		require.NoError(w.t, w.processes[i].start("REDRIVE_TEST_SKEW="+skew))
	}
	w.awaitFlow()
	w.burst(2000)
	w.awaitFlow()
	w.signalAll(syscall.SIGTERM)
}

func rebalance(w *world) {
	w.anyProcess().signal(syscall.SIGTERM)
	w.awaitFlow()
}

func race(w *world) {
	var racing sync.WaitGroup
	for won := int32(0); won < 20; {
		id, delay := w.mustPush(raced, "shop.RacedFailure").ID, time.Duration(w.random.IntN(1500))*time.Millisecond
		var winners atomic.Int32
		var each sync.WaitGroup
		for i, verb := range []string{"replay", "replay", "drop"} {
			each.Go(func() {
				if _, status := callOn[api.Letter](w.processes[i%2], rig.Action(verb, id), "", nil); status == http.StatusOK {
					winners.Add(1)
				}
			})
		}
		each.Wait()
		assert.LessOrEqual(w.t, winners.Load(), int32(1), "letter %d", id)
		won += winners.Load()
		// This comes just before the retention, or just after.
		racing.Go(func() {
			time.Sleep(time.Second/2 + delay)
			if _, status := call[api.Letter](w, rig.Action("restore", id), "", nil); status == http.StatusOK {
				time.Sleep(time.Second)
				_, status = call[api.Letter](w, fmt.Sprint("GET /v1/letters/", id), "", nil)
				assert.NotEqual(w.t, http.StatusGone, status, "letter %d was purged after it was restored", id)
			}
		})
	}
	racing.Wait()
}

// cutLambdaShort gives the ingest function ever more time for one event, as Lambda would repeat it, and then the event once more.
func cutLambdaShort(w *world) {
	function, err := lambda.New(w.t.Context(), api.Ingest, &config.Config{Store: w.store.URL}, slog.New(slog.DiscardHandler))
	require.NoError(w.t, err)
	defer function.Close()
	var numbers []int
	var delivered []*kgo.Record
	for range 500 {
		n := w.next(orders)
		r := w.deadLetter(message(n, orders), orders, n)
		r.Topic, r.Offset, r.Timestamp = w.prefix+"delivered", int64(n), time.Now()
		numbers, delivered = append(numbers, n), append(delivered, r)
	}
	event, deadline, failures := workload.KafkaEvent(delivered...), time.Millisecond, 0
	invoke := func() bool {
		ctx, cancel := context.WithTimeout(w.t.Context(), deadline)
		defer cancel()
		_, err := function.Invoke(ctx, event)
		if deadline = min(deadline*3/2, time.Minute); err != nil {
			failures++
		}
		return err == nil
	}
	await(w.t, "the event to be stored", invoke)
	require.Positive(w.t, failures)
	for _, n := range numbers {
		w.settle(n, acknowledged)
	}
	await(w.t, "the event to be taken again", invoke)
}
