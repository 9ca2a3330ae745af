//go:build real

package faults_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/tests/servers"
)

const ruleAttempts = 3

const settings = `store: %q
kafka: %q
topics: "%[3]s*.DLT"
group: %[3]sredrive
retention: {replayed: 10s, dropped: 1s, archive: "file://%s"}
recovery: [{name: doomed, select: {topic: %[3]sdoomed}, destinations: [%[3]sdoomed], attempts: %[5]d, delay: 100ms, perHour: 1000000, includeOlder: true}]
alerts:
  every: 500ms
  off: [open-letters, regression, spike, stalled, store-full]
  channels: [{type: webhook, url: %q}]
`

// world is one store, two Redrives on it, and the programs around them.
type world struct {
	t      *testing.T
	random *rand.Rand
	name   string

	kafka       *kafka
	lane        int
	prefix, dlt string
	producer    *kgo.Client
	store       *servers.Topology
	archive     string
	pager       *pager
	processes   []*process

	ledger
	windows windows
	// pushing is held by a fault that is meant to lose what is not in Kafka.
	pushing sync.Mutex
	// consumed counts what the consumer has dealt with.
	consumed atomic.Int64
	// awaitedAlerts are groups, and wrongJobs those whose results do not add up.
	awaitedAlerts []string
	wrongJobs     atomic.Int64
}

func newWorld(t *testing.T, k *kafka, lane int, kind storeKind, programs programs) *world {
	w := &world{
		t: t, random: rand.New(rand.NewPCG(*seed, uint64(lane))), name: kind.name, kafka: k, lane: lane, prefix: kind.name + "-",
		producer: k.connect(t), store: kind.start(t), archive: filepath.Join(t.TempDir(), "archive"),
		pager: &pager{taken: map[string][]time.Time{}, tricks: map[string]func(http.ResponseWriter) bool{}},
	}
	webhook := httptest.NewServer(w.pager)
	t.Cleanup(webhook.Close)
	require.NoError(t, os.Mkdir(w.archive, 0o700))
	w.dlt = w.prefix + "all.DLT"
	for _, topic := range []string{w.dlt, w.prefix + orders, w.prefix + doomed, w.prefix + raced} {
		k.create(t, topic, partitions, nil)
	}
	k.create(t, w.prefix+small, partitions, map[string]*string{"max.message.bytes": new("100000")})

	folder := t.TempDir()
	config, brokers := filepath.Join(folder, "redrive.yaml"), ""
	for _, b := range k.brokers {
		brokers += b.Lanes[lane].Address + ","
	}
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, settings, w.store.URL, brokers, w.prefix, w.archive, ruleAttempts, webhook.URL), 0o600))
	for i := range 2 {
		p := &process{program: programs.usual, config: config}
		p.address, _ = servers.FreePort(t)
		var err error
		p.log, err = os.Create(filepath.Join(folder, fmt.Sprint(i, ".log")))
		require.NoError(t, err)
		t.Cleanup(func() {
			p.signal(syscall.SIGKILL)
			if text, _ := os.ReadFile(p.log.Name()); t.Failed() {
				text = regexp.MustCompile(`.* level=INFO .*\n`).ReplaceAll(text, nil)
				t.Logf("the end of process %d's log:\n%s", i, text[max(0, len(text)-4000):])
			}
			_ = p.log.Close()
		})
		w.processes = append(w.processes, p)
	}
	return w
}

func (w *world) startAll() {
	for _, p := range w.processes {
		require.NoError(w.t, p.start())
	}
}

func (w *world) signalAll(signal syscall.Signal) {
	for _, p := range w.processes {
		p.signal(signal)
	}
}

func (w *world) killAll() { w.signalAll(syscall.SIGKILL) }

func (w *world) anyProcess() *process { return w.processes[w.random.IntN(len(w.processes))] }

// flowCalmly has records go through while no fault could excuse a repeat.
func (w *world) flowCalmly(records int) {
	w.kafka.disturbing.Lock()
	defer w.kafka.disturbing.Unlock()
	w.burst(records)
	w.awaitFlow()
	// The next broker fault reaches this far back.
	time.Sleep(inFlightFor)
}

// run injects each fault under load, lets everything settle, and checks the result.
func (w *world) run(faults []fault, records int) *report {
	w.startAll()
	var consuming, working sync.WaitGroup
	toTheEnd, end := context.WithCancel(w.t.Context())
	defer consuming.Wait()
	defer end()
	consumer := w.kafka.connect(w.t, kgo.ConsumeTopics(w.prefix+orders, w.prefix+doomed, w.prefix+raced, w.prefix+small))
	consuming.Go(func() { w.consume(toTheEnd, consumer) })
	consuming.Go(func() { w.keepReplaying(toTheEnd) })

	underLoad, endLoad := context.WithCancel(w.t.Context())
	defer working.Wait()
	defer endLoad()
	working.Go(func() { w.keepFailing(underLoad) })
	working.Go(func() { w.keepPushing(underLoad) })
	w.awaitFlow()
	for _, f := range faults {
		start := time.Now()
		var opened *window
		if f.canDuplicate {
			opened = w.windows.open(f.name)
		}
		working.Go(func() { w.burst(records/len(faults) + 1) })
		f.inject(w)
		w.startAll()
		if w.awaitFlow(); opened != nil {
			w.windows.close(opened)
		}
		w.t.Logf("%s: %s took %v", w.name, f.name, time.Since(start).Round(time.Second))
	}
	w.flowCalmly(records / 10)
	endLoad()
	working.Wait()
	found := &report{store: w.name, faults: len(faults), problems: map[problem][]string{}}
	if !holdsInTime(w.hasSettled) {
		found.note(stuck, "the work did not end")
	}
	w.check(found)
	return found
}
