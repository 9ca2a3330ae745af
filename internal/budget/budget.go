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

	ordinaryRoom, largeRoom, unsizedRoom = 12 << 20, 32 << 20, 8 << 20
	patience                             = 20 * time.Second
)

// ErrBusy means that there was no room in time.
var ErrBusy = errors.New("too many large requests are under way; try again")

// Budget is shared by the requests of one process. It counts bytes of letters, each of which takes several while it is encoded.
type Budget struct {
	ordinary, large, unsized *semaphore.Weighted
}

// New returns a budget that is all free.
func New() *Budget {
	return &Budget{semaphore.NewWeighted(ordinaryRoom), semaphore.NewWeighted(largeRoom), semaphore.NewWeighted(unsizedRoom)}
}

// Account is what one request holds.
type Account struct {
	budget *Budget

	mu         sync.Mutex
	body, held int64
	pool       *semaphore.Weighted
}

type accountKey struct{}

// Open returns a context in which Hold counts. The caller closes the account.
func (b *Budget) Open(ctx context.Context) (context.Context, *Account) {
	a := &Account{budget: b}
	return context.WithValue(ctx, accountKey{}, a), a
}

// Apart opens an account for one of several loads that a request makes side by side.
func Apart(ctx context.Context) (_ context.Context, closeAccount func()) {
	if a, found := ctx.Value(accountKey{}).(*Account); found {
		ctx, a = a.budget.Open(ctx)
		return ctx, a.Close
	}
	return ctx, func() {}
}

// HoldBody waits for room for the request's body.
func (a *Account) HoldBody(ctx context.Context, bytes int64) error {
	a.body = bytes
	return a.hold(ctx, 0)
}

// HoldUnsized is for a body of unknown length. Measure may read Ordinary bytes of it, which count until there is room for what it returns.
func (a *Account) HoldUnsized(ctx context.Context, measure func() (bytes int64, err error)) error {
	if err := acquire(ctx, a.budget.unsized, Ordinary); err != nil {
		return err
	}
	defer a.budget.unsized.Release(Ordinary)
	bytes, err := measure()
	if err != nil {
		return err
	}
	return a.HoldBody(ctx, bytes)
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
	if err := acquire(ctx, pool, bytes); err != nil {
		return err
	}
	a.pool, a.held = pool, bytes
	return nil
}

func acquire(ctx context.Context, pool *semaphore.Weighted, bytes int64) error {
	if pool.TryAcquire(bytes) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if pool.Acquire(ctx, bytes) != nil {
		return ErrBusy
	}
	return nil
}

// Close gives back what is held.
func (a *Account) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.release()
}

func (a *Account) release() {
	if a.pool != nil {
		a.pool.Release(a.held)
		a.pool = nil
	}
}
