package retry_test

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/format"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/store"
	"github.com/redrive/redrive/internal/store/sqlite"
	"github.com/redrive/redrive/internal/store/storetest"
)

// rig is a handler with one letter, a clock that moves when told, and a broker that runs a test's
// code in the middle of a send.
type rig struct {
	*retry.Handler
	now       time.Time
	whileSent func(ctx context.Context) error
	replayIDs []string
}

func (*rig) Permits(string) error { return nil }

func (*rig) Patience() time.Duration { return 15 * time.Second }

func (r *rig) Send(ctx context.Context, records []queue.Outgoing) []queue.Receipt {
	id, _ := records[0].Record.LastHeader("redrive-id")
	r.replayIDs = append(r.replayIDs, string(id))
	return []queue.Receipt{{Offset: 900, Err: r.whileSent(ctx)}}
}

func newRig(t *testing.T) *rig {
	repository, err := sqlite.Open(filepath.Join(t.TempDir(), "redrive.db"), 1)
	require.NoError(t, err)
	return rigOn(t, repository)
}

func rigOn(t *testing.T, repository *store.Repository) *rig {
	t.Cleanup(func() { require.NoError(t, repository.Close()) })
	packed, err := store.Pack([]*letter.Letter{letter.New(storetest.Arrival(0))})
	require.NoError(t, err)
	_, err = repository.Insert(t.Context(), packed)
	require.NoError(t, err)

	r := &rig{now: time.Now()}
	r.Handler = &retry.Handler{
		Store: repository, Formats: format.NewSet(), Now: func() time.Time { return r.now }, Log: slog.New(slog.DiscardHandler),
		Resolver: &retry.Resolver{Targets: map[string]queue.Target{"default": r}},
	}
	return r
}

func kinds(l *letter.Letter) (kinds []letter.EventKind) {
	for _, e := range l.Events {
		kinds = append(kinds, e.Kind)
	}
	return kinds
}

func TestASenderThatStallsLosesItsLease(t *testing.T) {
	r := newRig(t)
	r.whileSent = func(ctx context.Context) error {
		for _, want := range []int{0, 1} {
			r.now = r.now.Add(40 * time.Second)
			reclaimed, err := r.Reclaim(ctx)
			require.NoError(t, err)
			require.Equal(t, want, reclaimed)
		}
		return nil
	}
	l, err := r.ReplayOne(t.Context(), 1, retry.Request{})
	require.NoError(t, err)
	assert.Equal(t, letter.Open, l.State)

	r.whileSent = func(context.Context) error { return errors.New("timeout") }
	_, err = r.ReplayOne(t.Context(), 1, retry.Request{})
	require.ErrorIs(t, err, retry.ErrNotSent)

	r.whileSent = func(context.Context) error { return nil }
	l, err = r.ReplayOne(t.Context(), 1, retry.Request{})
	require.NoError(t, err)
	assert.Equal(t, []letter.EventKind{letter.EventLeaseExpired, letter.EventReplayFailed, letter.EventReplayed}, kinds(l))
	assert.Equal(t, []string{r.replayIDs[0], r.replayIDs[0], r.replayIDs[0]}, r.replayIDs, "a consumer can tell that all three are one replay")
}

func TestALetterThatReturnsBeforeItsConfirmationStaysOpen(t *testing.T) {
	r := newRig(t)
	r.whileSent = func(ctx context.Context) error {
		l, err := r.Store.Get(ctx, 1)
		require.NoError(t, err)
		return storetest.UpdateOne(ctx, r.Store, l, func(l *letter.Letter) error { return l.Return(storetest.Arrival(900), 1, letter.At(r.now)) })
	}
	l, err := r.ReplayOne(t.Context(), 1, retry.Request{Actor: retry.Actor{By: "on-call"}})
	require.NoError(t, err)
	assert.Equal(t, letter.Open, l.State)
	assert.Equal(t, 1, l.Replays)
	assert.Equal(t, []letter.EventKind{letter.EventReplayed, letter.EventReturned}, kinds(l))
	assert.Equal(t, "on-call", l.Events[0].By)
}

func TestACallerWhoHangsUpLeavesNoLetterHalfReplayed(t *testing.T) {
	r := newRig(t)
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	r.whileSent = func(ctx context.Context) error {
		hangUp()
		return ctx.Err()
	}
	l, err := r.ReplayOne(ctx, 1, retry.Request{})
	require.NoError(t, err)
	assert.Equal(t, letter.Replayed, l.State)
}
