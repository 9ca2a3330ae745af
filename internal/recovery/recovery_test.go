package recovery_test

import (
	"context"
	"database/sql"
	"log/slog"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/format"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/recovery"
	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/search"
	"github.com/redrive/redrive/internal/store"
	"github.com/redrive/redrive/internal/store/sqlite"
	"github.com/redrive/redrive/internal/store/storetest"
)

// rig has one letter, and a rule with one attempt. It is also the broker, and runs a test's code once: when it is
// asked about a topic, which is after a rule has judged its letters, or in the middle of a send.
type rig struct {
	*recovery.Handler
	t                      *testing.T
	path                   string
	whileJudged, whileSent func()
	refusal                error
	sends                  int
}

func once(hook *func()) {
	if run := *hook; run != nil {
		*hook = nil
		run()
	}
}

func (r *rig) Permits(string) error {
	once(&r.whileJudged)
	return nil
}

func (*rig) Patience() time.Duration { return time.Second }

func (r *rig) Send(_ context.Context, records []queue.Outgoing) []queue.Receipt {
	r.sends += len(records)
	once(&r.whileSent)
	return slices.Repeat([]queue.Receipt{{Offset: 900, Err: r.refusal}}, len(records))
}

func newRig(t *testing.T) *rig {
	path := filepath.Join(t.TempDir(), "redrive.db")
	repository, err := sqlite.Open(path, 2)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, repository.Close()) })
	open, err := search.Selection{Selection: letter.Selection{State: letter.Open}}.Compile()
	require.NoError(t, err)

	r, log := &rig{t: t, path: path}, slog.New(slog.DiscardHandler)
	r.Handler = &recovery.Handler{
		Store: repository, Search: &search.Searcher{Store: repository}, Log: log,
		Retry: &retry.Handler{
			Store: repository, Formats: format.NewSet(), Now: time.Now, Log: log,
			Resolver: &retry.Resolver{Targets: map[string]queue.Target{"default": r}},
		},
		Rules: []*recovery.Rule{{
			Name: "once", Enabled: true, Select: open, IncludeOlder: true, Attempts: 1, PerHour: 10,
			Destinations: []recovery.Destination{recovery.ParseDestination("*")},
		}},
	}
	r.fail(0)
	return r
}

// fail stores the same message each time, as a letter of its own.
func (r *rig) fail(offset int) {
	a := storetest.Arrival(offset)
	a.Record, a.FailedAt = storetest.Arrival(0).Record, letter.At(time.Now())
	packed, err := store.Pack([]*letter.Letter{letter.New(a)})
	if err == nil {
		_, err = r.Store.Insert(r.t.Context(), packed)
	}
	assert.NoError(r.t, err)
}

func (r *rig) execute(statements string) {
	db, err := sql.Open("sqlite", r.path)
	require.NoError(r.t, err)
	defer db.Close()
	_, err = db.Exec(statements)
	require.NoError(r.t, err)
}

func (r *rig) letters() []*letter.Letter {
	page, err := r.Store.List(r.t.Context(), store.Query{Limit: 100})
	assert.NoError(r.t, err)
	return page.Letters
}

func (r *rig) preview() recovery.Preview {
	p, err := r.Preview(r.t.Context(), "once", "", time.Now().Add(time.Minute))
	assert.NoError(r.t, err)
	return p
}

func TestALetterThatUsesItsLastAttemptWhileARuleLooksAtItIsLeft(t *testing.T) {
	r := newRig(t)
	r.whileJudged = func() {
		l, err := r.Retry.ReplayOne(t.Context(), r.letters()[0].ID, retry.Request{})
		assert.NoError(t, err)
		assert.NoError(t, storetest.UpdateOne(t.Context(), r.Store, l, func(l *letter.Letter) error {
			return l.Return(storetest.Arrival(900), 1, letter.At(time.Now()))
		}))
	}
	require.NoError(t, r.Pass(t.Context()))
	assert.Equal(t, 1, r.sends)
	assert.Zero(t, r.preview().Spent)
}

func TestAnAttemptCountsBeforeItsSendIsRecorded(t *testing.T) {
	r := newRig(t)
	r.whileSent = func() {
		r.fail(900)
		assert.Equal(t, map[recovery.Verdict]int64{recovery.Exhausted: 1}, r.preview().Counts)
	}
	require.NoError(t, r.Pass(t.Context()))
	assert.Equal(t, 1, r.sends)
}

func TestALetterThatWasNotTriedCostsNothing(t *testing.T) {
	r := newRig(t)
	r.refusal = queue.ErrUntried
	require.ErrorContains(t, r.Pass(t.Context()), "down or slow")
	assert.Equal(t, map[recovery.Verdict]int64{recovery.Due: 1}, r.preview().Counts)
	assert.Zero(t, r.preview().Spent)
}

func TestAShardThatRefusesWritesCostsNoBudgetAndNoAttempt(t *testing.T) {
	r := newRig(t)
	for offset := range 7 {
		r.fail(1 + offset)
	}
	before := r.letters()
	require.True(t, slices.ContainsFunc(before, func(l *letter.Letter) bool { return l.ID%2 == 1 }), "the first shard takes its claims")
	r.execute(`CREATE TRIGGER outage BEFORE UPDATE ON heads WHEN old.id >> 40 = 1 BEGIN SELECT RAISE(FAIL, 'the second shard is down'); END`)

	require.ErrorContains(t, r.Pass(t.Context()), "the second shard is down")
	assert.Zero(t, r.sends)
	assert.Zero(t, r.preview().Spent)
	assert.Equal(t, map[recovery.Verdict]int64{recovery.Due: 8}, r.preview().Counts)
}

func TestARuleSendsWhatFailsAfterAShardWasRestoredToBeforeItBegan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.Rules[0].IncludeOlder = false
		for offset := range 20 {
			r.fail(1 + offset)
		}
		time.Sleep(time.Hour)
		require.NoError(t, r.Pass(t.Context()))
		require.Zero(t, r.sends)

		r.execute(`DELETE FROM heads WHERE id >> 40 = 1; DELETE FROM bodies WHERE id >> 40 = 1; DELETE FROM cells WHERE shard = 1; DELETE FROM entries WHERE shard = 1`)
		time.Sleep(time.Hour)
		for offset := range 8 {
			r.fail(100 + offset)
		}
		require.NoError(t, r.Pass(t.Context()))
		assert.Equal(t, 8, r.sends)
	})
}
