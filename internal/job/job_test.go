package job_test

import (
	"context"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/format"
	"github.com/redrive/redrive/internal/job"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/search"
	"github.com/redrive/redrive/internal/store"
	"github.com/redrive/redrive/internal/store/sqlite"
	"github.com/redrive/redrive/internal/store/storetest"
)

// broker runs a test's code in the middle of each send.
type broker struct {
	mu        sync.Mutex
	sent      []letter.ID
	whileSent func()
}

func (*broker) Permits(string) error { return nil }

func (*broker) Patience() time.Duration { return time.Minute }

func (b *broker) Send(_ context.Context, records []queue.Outgoing) []queue.Receipt {
	b.mu.Lock()
	for _, r := range records {
		b.sent = append(b.sent, r.Letter.ID)
	}
	b.mu.Unlock()
	b.whileSent()
	return make([]queue.Receipt, len(records))
}

type world struct {
	*testing.T
	*job.Handler
	*broker
	path string
}

// start is a new process on the same store.
func (w *world) start() *job.Handler {
	repository, err := sqlite.Open(w.path, 1)
	require.NoError(w, err)
	w.Cleanup(func() { _ = repository.Close() })
	log := slog.New(slog.DiscardHandler)
	return job.New(job.Settings{Store: repository, Search: &search.Searcher{Store: repository}, Log: log, Retry: &retry.Handler{
		Store: repository, Formats: format.NewSet(), Now: time.Now, Log: log, Resolver: &retry.Resolver{Targets: map[string]queue.Target{"default": w.broker}},
	}})
}

func withLetters(t *testing.T, count int, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t, broker: &broker{whileSent: func() {}}, path: filepath.Join(t.TempDir(), "redrive.db")}
		w.Handler = w.start()
		letters := make([]*letter.Letter, count)
		for n := range letters {
			letters[n] = letter.New(storetest.Arrival(n))
		}
		packed, err := store.Pack(letters)
		require.NoError(t, err)
		_, err = w.Store.Insert(t.Context(), packed)
		require.NoError(t, err)
		test(w)
	})
}

func (w *world) create(spec job.Spec, start bool) {
	spec.Action, spec.Select = job.Replay, &search.Selection{}
	_, err := w.Create(w.Context(), job.Submission{Spec: spec, Start: start})
	require.NoError(w, err)
}

func (w *world) job(id int64) *job.Job {
	j, err := w.Job(w.Context(), id)
	require.NoError(w, err)
	return j
}

func TestAfterACrashTheBatchInFlightGoesAgainBeforeAnyLaterLetter(t *testing.T) {
	withLetters(t, 200, func(w *world) {
		w.create(job.Spec{}, true)
		dying := w.start()
		w.whileSent = func() { assert.NoError(w, dying.Store.Close()) }
		require.ErrorIs(w, dying.Pass(w.Context()), store.ErrUnavailable)
		inFlight := len(w.sent)
		w.whileSent = func() {}
		require.NoError(w, w.Pass(w.Context()))
		require.Len(w, w.sent, inFlight, "the job's lease still holds")

		time.Sleep(11 * time.Second)
		require.NoError(w, w.Pass(w.Context()))
		assert.Equal(w, []any{job.Done, int64(200)}, []any{w.job(1).State, w.job(1).Done})
		assert.Len(w, w.sent, inFlight+200)
		assert.IsIncreasing(w, w.sent[inFlight:])
	})
}

func TestASlowSendKeepsTheLeaseAndTwoProcessesSendEachLetterOnce(t *testing.T) {
	withLetters(t, 200, func(w *world) {
		w.create(job.Spec{}, true)
		var sends atomic.Int64
		w.whileSent = func() {
			sends.Add(1)
			time.Sleep(40 * time.Second)
		}
		var passes sync.WaitGroup
		for other := w.start(); w.job(1).State != job.Done; time.Sleep(time.Second) {
			passes.Go(func() { assert.NoError(w, w.Pass(w.Context())) })
			passes.Go(func() { assert.NoError(w, other.Pass(w.Context())) })
		}
		passes.Wait()
		assert.Len(w, w.sent, 200)
		assert.EqualValues(w, 2, sends.Load())
	})
}

func TestARateHoldsAcrossPasses(t *testing.T) {
	withLetters(t, 100, func(w *world) {
		w.create(job.Spec{Rate: 0.5}, true)
		start := time.Now()
		for w.job(1).State != job.Done {
			require.NoError(w, w.start().Pass(w.Context()))
		}
		assert.InDelta(w, 198, time.Since(start).Seconds(), 1)
	})
}

func TestAJobThatIsNotStartedWithinADayIsCancelled(t *testing.T) {
	withLetters(t, 3, func(w *world) {
		w.create(job.Spec{}, false)
		time.Sleep(2 * time.Hour)
		w.create(job.Spec{}, false)
		time.Sleep(23 * time.Hour)
		require.NoError(w, w.CancelStale(w.Context()))
		assert.Equal(w, []job.State{job.Cancelled, job.Planned}, []job.State{w.job(1).State, w.job(2).State})
		_, err := w.Command(w.Context(), 1, job.Start, retry.Actor{})
		assert.ErrorIs(w, err, job.ErrWrongState)
	})
}
