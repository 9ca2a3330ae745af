package recovery_test

import (
	"context"
	"log/slog"
	"path/filepath"
	"testing"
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

// broker runs a test's code when it is first asked about a topic, which is after a rule has judged its letters.
type broker struct {
	meanwhile func()
	sends     int
}

func (b *broker) Permits(string) error {
	meanwhile := b.meanwhile
	b.meanwhile = func() {}
	meanwhile()
	return nil
}

func (*broker) Patience() time.Duration { return time.Second }

func (b *broker) Send(context.Context, []queue.Outgoing) []queue.Receipt {
	b.sends++
	return []queue.Receipt{{Offset: 900}}
}

func TestALetterThatUsesItsLastAttemptWhileARuleLooksAtItIsLeft(t *testing.T) {
	repository, err := sqlite.Open(filepath.Join(t.TempDir(), "redrive.db"), 1)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, repository.Close()) })
	packed, err := store.Pack([]*letter.Letter{letter.New(storetest.Arrival(0))})
	require.NoError(t, err)
	_, err = repository.Insert(t.Context(), packed)
	require.NoError(t, err)

	target, log := &broker{}, slog.New(slog.DiscardHandler)
	replays := &retry.Handler{
		Store: repository, Formats: format.NewSet(), Now: time.Now, Log: log,
		Resolver: &retry.Resolver{Targets: map[string]queue.Target{"default": target}},
	}
	target.meanwhile = func() {
		l, err := replays.ReplayOne(t.Context(), 1, retry.Request{})
		assert.NoError(t, err)
		assert.NoError(t, repository.UpdateOne(t.Context(), l, func(l *letter.Letter) error {
			return l.Return(storetest.Arrival(900), 1, letter.At(time.Now()))
		}))
	}
	open, err := search.Selection{Selection: letter.Selection{State: letter.Open}}.Compile()
	require.NoError(t, err)
	rule := &recovery.Rule{
		Name: "once", Enabled: true, Select: open, IncludeOlder: true, Attempts: 1, PerHour: 10,
		Destinations: []recovery.Destination{recovery.ParseDestination("*")},
	}
	rules := &recovery.Handler{Store: repository, Retry: replays, Search: &search.Searcher{Store: repository}, Rules: []*recovery.Rule{rule}, Log: log}

	require.NoError(t, rules.Pass(t.Context()))
	assert.Equal(t, 1, target.sends)
	status, err := rules.Status(t.Context(), rule)
	require.NoError(t, err)
	assert.Zero(t, status.Spent)
}
