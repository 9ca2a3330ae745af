package kafka

import (
	"context"
	"strconv"
	"sync"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
)

// Each partition has a share of this for the records that it has fetched and not finished.
const (
	windowsBytes                   = 64 << 20
	minWindowBytes, maxWindowBytes = 128 << 10, 4 << 20
)

// keyedFlow hands over the records of each key in order, and several keys side by side. Each partition has
// room of its own, so one that is stuck holds up no other.
type keyedFlow struct {
	*reader
	concurrency int
	windowBytes int
	windows     map[*partition]*window
	working     sync.WaitGroup
}

// window is a partition's records, from the first that is not finished to the last that is fetched.
type window struct {
	mu      sync.Mutex
	items   []*item
	bytes   int
	lanes   map[string]*lane
	ready   []*lane
	workers int
}

type item struct {
	// after is the partition's position once this and all before it are done.
	after letter.Position
	size  int
	done  bool
}

// lane has the waiting records of one key. It exists while it has any, or a worker has some in hand.
type lane struct {
	key        string
	deliveries []queue.Delivery
	items      []*item
}

func newKeyedFlow(r *reader, concurrency int) *keyedFlow {
	f := &keyedFlow{reader: r, concurrency: concurrency, windows: map[*partition]*window{}}
	f.windowBytes = min(max(windowsBytes/max(1, len(r.partitions)), minWindowBytes), maxWindowBytes)
	for _, p := range r.partitions {
		f.windows[p] = &window{lanes: map[string]*lane{}}
	}
	return f
}

func (f *keyedFlow) room(p *partition) int32 {
	w := f.windows[p]
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.bytes >= f.windowBytes/2 {
		return 0
	}
	return int32(f.windowBytes / 4) //nolint:gosec // At most maxWindowBytes.
}

func (f *keyedFlow) wait() { f.working.Wait() }

// laneOf gives a record without a key a lane of its own, since it has no order to keep.
func (f *keyedFlow) laneOf(d *queue.Delivery) string {
	switch {
	case f.concurrency == 1:
		return ""
	case d.Record.Key == nil:
		return strconv.FormatInt(d.Source.Offset, 10)
	default:
		return "=" + string(d.Record.Key)
	}
}

func (f *keyedFlow) send(ctx context.Context, p *partition, deliveries []queue.Delivery, _ int, reached letter.Position) {
	w := f.windows[p]
	w.mu.Lock()
	defer w.mu.Unlock()
	for i := range deliveries {
		d, key := &deliveries[i], f.laneOf(&deliveries[i])
		waiting := &item{after: letter.Position{Offset: d.Source.Offset + 1}, size: d.Record.Size() + recordOverhead}
		w.items, w.bytes = append(w.items, waiting), w.bytes+waiting.size
		l := w.lanes[key]
		if l == nil {
			l = &lane{key: key}
			w.lanes[key], w.ready = l, append(w.ready, l)
		}
		l.deliveries, l.items = append(l.deliveries, *d), append(l.items, waiting)
	}
	// This stands for the offsets that held no records.
	w.items = append(w.items, &item{after: reached, done: true})
	f.advance(p, w)
	for range min(f.concurrency-w.workers, len(w.ready)) {
		w.workers++
		f.working.Go(func() { f.work(ctx, p, w) })
	}
}

func (f *keyedFlow) work(ctx context.Context, p *partition, w *window) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.ready) > 0 && ctx.Err() == nil {
		l := w.ready[0]
		deliveries, items := l.deliveries, l.items
		w.ready, l.deliveries, l.items = w.ready[1:], nil, nil

		w.mu.Unlock()
		acked := queue.Deliver(ctx, f.out, queue.Batch{Deliveries: deliveries, Handled: func(i int) {
			w.mu.Lock()
			defer w.mu.Unlock()
			items[i].done = true
			f.advance(p, w)
		}})
		w.mu.Lock()

		switch {
		case !acked:
			f.stop(queue.ErrNacked)
		case len(l.deliveries) > 0:
			w.ready = append(w.ready, l)
		default:
			delete(w.lanes, l.key)
		}
	}
	w.workers--
}

// advance moves the partition past the records at the front that are done.
func (f *keyedFlow) advance(p *partition, w *window) {
	wasFull := w.bytes >= f.windowBytes/2
	for len(w.items) > 0 && w.items[0].done {
		p.done.Store(&w.items[0].after)
		w.bytes, w.items = w.bytes-w.items[0].size, w.items[1:]
	}
	if wasFull && w.bytes < f.windowBytes/2 {
		f.wake()
	}
}
