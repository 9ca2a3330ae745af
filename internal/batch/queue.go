// Package batch lets concurrent callers share one piece of work.
package batch

import (
	"context"
	"errors"
	"sync"
	"time"
)

var errPanicked = errors.New("the shared work panicked")

// Queue gathers the items of callers who wait. Whoever gets a turn works for all of them, so a lone
// caller waits for nobody, and nothing runs in the background.
type Queue[T any] struct {
	work    func(context.Context, []T) error
	turns   chan struct{}
	timeout time.Duration

	mu   sync.Mutex
	next *round[T]
}

type round[T any] struct {
	items []T
	err   error
	done  chan struct{}
}

// NewQueue returns a queue whose items go to work, in the order in which they came.
func NewQueue[T any](work func(context.Context, []T) error) *Queue[T] {
	// With two turns, one batch is on its way while the other waits for the disk.
	return &Queue[T]{work: work, turns: make(chan struct{}, 2), timeout: 30 * time.Second}
}

// NewSerialQueue is for work that cannot overlap, where a second turn would only make the batches smaller.
// The timeout includes the wait for the turn.
func NewSerialQueue[T any](timeout time.Duration, work func(context.Context, []T) error) *Queue[T] {
	return &Queue[T]{work: work, turns: make(chan struct{}, 1), timeout: timeout}
}

// Do returns the error of the work that had the items. It waits for that even if ctx ends, since
// until then another caller may be using them.
func (q *Queue[T]) Do(ctx context.Context, items ...T) error {
	q.mu.Lock()
	r, isFirst := q.next, q.next == nil
	if isFirst {
		r = &round[T]{err: errPanicked, done: make(chan struct{})}
		q.next = r
	}
	r.items = append(r.items, items...)
	q.mu.Unlock()

	if isFirst {
		q.run(ctx, r)
	}
	<-r.done
	return r.err
}

func (q *Queue[T]) run(ctx context.Context, r *round[T]) {
	// The work is for others too, so it outlives this caller's patience.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), q.timeout)
	defer cancel()
	q.turns <- struct{}{}
	defer func() {
		<-q.turns
		close(r.done)
	}()

	q.mu.Lock()
	q.next = nil
	q.mu.Unlock()
	r.err = q.work(ctx, r.items)
}
