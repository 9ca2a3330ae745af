package store

import (
	"context"
	"sync"
	"time"
)

const (
	// With two writers, one batch is on its way while the other waits for the disk.
	writersPerShard = 2
	writeTimeout    = 30 * time.Second
)

// writeQueue lets concurrent callers share a write. Whoever gets a turn writes for all who wait,
// so a lone caller waits for nobody and nothing runs in the background.
type writeQueue struct {
	write func(context.Context, []*entry) error
	turns chan struct{}

	mu      sync.Mutex
	waiting []*writeRequest
}

type writeRequest struct {
	entries []*entry
	err     error
	done    chan struct{}
}

func newWriteQueue(write func(context.Context, []*entry) error) *writeQueue {
	return &writeQueue{write: write, turns: make(chan struct{}, writersPerShard)}
}

// do returns once the entries are written or have failed, even if ctx ends first: until then
// another caller may be using them.
func (q *writeQueue) do(ctx context.Context, entries []*entry) error {
	request := &writeRequest{entries: entries, done: make(chan struct{})}
	q.mu.Lock()
	q.waiting = append(q.waiting, request)
	q.mu.Unlock()

	select {
	case <-request.done:
	case q.turns <- struct{}{}:
		q.writeWaiting(ctx)
		<-request.done
	}
	return request.err
}

func (q *writeQueue) writeWaiting(ctx context.Context) {
	q.mu.Lock()
	requests := q.waiting
	q.waiting = nil
	q.mu.Unlock()

	// A panic in write must not strand the other callers.
	err := ErrUnavailable
	var entries []*entry
	defer func() {
		<-q.turns
		for _, request := range requests {
			if !allStored(request.entries) {
				request.err = err
			}
			close(request.done)
		}
	}()
	for _, request := range requests {
		entries = append(entries, request.entries...)
	}
	// The write is for others too, so it outlives this caller's patience.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	err = q.write(ctx, entries)
}
