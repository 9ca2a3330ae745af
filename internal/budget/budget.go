// Package budget bounds the memory of all requests together, by making those that need much of it take turns.
package budget

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// A request that needs up to Free bytes never waits, and one that needs up to Ordinary never waits for a larger one.
const (
	Free     = 16 << 10
	Ordinary = 1 << 20

	ordinaryRoom, largeRoom = 12 << 20, 32 << 20
	patience                = 20 * time.Second
)

// ErrBusy means that there was no room in time.
var ErrBusy = errors.New("too many large requests are under way; try again")

// Budget is shared by the requests of one process. It counts bytes of letters, each of which takes several while it is encoded.
type Budget struct {
	ordinary, large *semaphore.Weighted
}

// New returns a budget that is all free.
func New() *Budget {
	return &Budget{semaphore.NewWeighted(ordinaryRoom), semaphore.NewWeighted(largeRoom)}
}

// Account is what one request holds.
type Account struct {
	budget *Budget

	mu   sync.Mutex
	body int64
	pool *semaphore.Weighted
	held int64
}

type accountKey struct{}

// Open returns a context in which Hold counts. The caller closes the account.
func (b *Budget) Open(ctx context.Context) (context.Context, *Account) {
	a := &Account{budget: b}
	return context.WithValue(ctx, accountKey{}, a), a
}

// HoldBody waits for room for the request's body.
func (a *Account) HoldBody(ctx context.Context, bytes int64) error {
	a.body = bytes
	return a.hold(ctx, 0)
}

// Hold waits for room for letters that are about to be loaded, in place of those that were loaded before.
// Without an account it does nothing: background work has bounds of its own.
func Hold(ctx context.Context, bytes int) error {
	if a, found := ctx.Value(accountKey{}).(*Account); found {
		return a.hold(ctx, int64(bytes))
	}
	return nil
}

// hold lets go first, so that two requests never wait for each other.
func (a *Account) hold(ctx context.Context, bytes int64) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.release()
	pool := a.budget.ordinary
	if bytes += a.body; bytes <= Free {
		return nil
	} else if bytes > Ordinary {
		pool, bytes = a.budget.large, min(bytes, largeRoom)
	}
	if !pool.TryAcquire(bytes) {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if pool.Acquire(ctx, bytes) != nil {
			return ErrBusy
		}
	}
	a.pool, a.held = pool, bytes
	return nil
}

func (a *Account) release() {
	if a.pool != nil {
		a.pool.Release(a.held)
		a.pool = nil
	}
}

// Close gives back what is held.
func (a *Account) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.release()
}
