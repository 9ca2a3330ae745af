package alert_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/alert"
	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/list"
	"github.com/redrive/redrive/internal/store"
	"github.com/redrive/redrive/internal/store/sqlite"
	"github.com/redrive/redrive/internal/store/storetest"
)

// inbox is a channel that notes the minute at which it hears of what.
type inbox struct {
	start  time.Time
	before func() error

	mu    sync.Mutex
	heard []string
}

func (i *inbox) Send(_ context.Context, notices []alert.Notice) error {
	if err := i.before(); err != nil {
		return err
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, n := range notices {
		i.heard = append(i.heard, fmt.Sprintf("%d %s %s %d", int(time.Since(i.start).Minutes()), n.Rule, n.Status, n.Count))
	}
	return nil
}

type forgetful struct{ *inbox }

func (forgetful) Forgets() {}

type world struct {
	*testing.T
	*alert.Handler
	inbox    *inbox
	letters  []*letter.Letter
	source   string
	group    string
	failedAt letter.Instant
}

// withDefaults runs a test with the default rules, on a fake clock.
func withDefaults(t *testing.T, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		repository, err := sqlite.Open(filepath.Join(t.TempDir(), "redrive.db"), 1)
		require.NoError(t, err)
		defer repository.Close()
		rules, _, err := config.BuildAlerts(config.Alerts{}, nil)
		require.NoError(t, err)
		w := &world{T: t, inbox: &inbox{start: time.Now(), before: func() error { return nil }}}
		w.Handler = &alert.Handler{
			Store: repository, List: &list.Handler{Store: repository}, Rules: rules,
			Channels: map[string]alert.Channel{"inbox": w.inbox}, Log: slog.New(slog.DiscardHandler),
		}
		test(w)
	})
}

func (w *world) add(count int) {
	var letters []*letter.Letter
	for n := range count {
		a := storetest.Arrival(len(w.letters) + n)
		a.Source.Topic, a.Group, a.FailedAt = cmp.Or(w.source, a.Source.Topic), cmp.Or(w.group, a.Group), cmp.Or(w.failedAt, a.FailedAt)
		letters = append(letters, letter.New(a))
	}
	packed, err := store.Pack(letters)
	require.NoError(w, err)
	_, err = w.Store.Insert(w.Context(), packed)
	require.NoError(w, err)
	w.letters = append(w.letters, letters...)
}

func (w *world) drop(n int) {
	require.NoError(w, storetest.UpdateOne(w.Context(), w.Store, w.letters[n], func(l *letter.Letter) error { return l.Drop(letter.Action{}) }))
}

// run makes three processes pass at once, every minute.
func (w *world) run(minutes int) {
	for range minutes {
		var processes sync.WaitGroup
		for range 3 {
			processes.Go(func() { assert.NoError(w, w.Pass(w.Context())) })
		}
		processes.Wait()
		time.Sleep(time.Minute)
	}
}

func TestMoreThanTenLettersAlertEveryHourUntilTheyClear(t *testing.T) {
	withDefaults(t, func(w *world) {
		w.add(10)
		w.run(2)
		w.add(1)
		w.run(70)
		w.drop(0)
		w.run(10)
		w.add(2)
		w.run(10)
		assert.Equal(t, []string{
			"5 open-letters firing 11", "65 open-letters firing 11", "75 open-letters resolved 10", "85 open-letters firing 12",
		}, w.inbox.heard)
	})
}

func TestAChannelThatWasDownForLongHearsOnlyWhatMatters(t *testing.T) {
	withDefaults(t, func(w *world) {
		w.inbox.before = func() error { return errors.New("down") }
		w.add(11)
		w.run(200)
		w.drop(0)
		w.run(10)
		w.inbox.before = func() error { return nil }
		w.run(10)
		assert.Equal(t, []string{"210 open-letters firing 11", "210 open-letters resolved 10"}, w.inbox.heard)
	})
}

// picky takes a second for each notice, and never takes the first that it was offered.
type picky struct {
	refused string
	heard   []string
}

func (*picky) OneAtATime() {}

func (p *picky) Send(ctx context.Context, notices []alert.Notice) error {
	for _, n := range notices {
		time.Sleep(time.Second)
		if p.refused = cmp.Or(p.refused, n.Topic); n.Topic == p.refused || ctx.Err() != nil {
			return errors.New("refused")
		}
		p.heard = append(p.heard, n.Topic)
	}
	return nil
}

func TestASlowChannelThatRefusesOneAlertHearsOfEachOtherOnce(t *testing.T) {
	withDefaults(t, func(w *world) {
		channel := &picky{}
		w.Channels = map[string]alert.Channel{"picky": channel}
		for n := range 30 {
			w.source = fmt.Sprintf("t%d.DLT", n)
			w.add(11)
		}
		w.run(20)
		assert.Len(t, channel.heard, 29)
		assert.Len(t, slices.Compact(slices.Sorted(slices.Values(channel.heard))), 29)
	})
}

func TestANoticeIsSentAgainWhenItsSenderDies(t *testing.T) {
	withDefaults(t, func(w *world) {
		w.add(11)
		// Goexit ends the sender between its claim and its record of the result, as a crash would.
		w.inbox.before = func() error {
			runtime.Goexit()
			return nil
		}
		require.NoError(t, w.Pass(w.Context()))
		w.inbox.before = func() error { return nil }
		w.run(3)
		assert.Equal(t, []string{"1 open-letters firing 11"}, w.inbox.heard)
	})
}

func TestAForgetfulChannelHearsAtEveryEvaluation(t *testing.T) {
	withDefaults(t, func(w *world) {
		w.Channels["inbox"] = forgetful{w.inbox}
		w.add(11)
		w.run(11)
		assert.Equal(t, []string{"0 open-letters firing 11", "5 open-letters firing 11", "10 open-letters firing 11"}, w.inbox.heard)
	})
}

func TestPoisonAlertsUntilThereHasBeenNoneForACooldown(t *testing.T) {
	withDefaults(t, func(w *world) {
		require.NoError(t, w.Store.CountPoisoned(w.Context()))
		w.run(30)
		require.NoError(t, w.Store.CountPoisoned(w.Context()))
		w.run(120)
		assert.Equal(t, []string{"0 poisoned firing 1", "60 poisoned firing 2", "90 poisoned resolved 2"}, w.inbox.heard)
	})
}

func (w *world) addNow(group string, count int) {
	w.group, w.failedAt = group, letter.At(time.Now())
	w.add(count)
}

func TestAGroupThatIsClearedAndComesBackBetweenTwoEvaluationsIsARegression(t *testing.T) {
	withDefaults(t, func(w *world) {
		w.Rules.Off = []string{alert.RuleOpenLetters}
		w.run(1)
		w.addNow("b", 2)
		w.run(130)
		w.drop(0)
		w.addNow("b", 1)
		w.run(5)
		w.drop(1)
		w.drop(2)
		w.addNow("b", 1)
		w.run(5)
		w.drop(3)
		w.run(5)
		require.NoError(t, storetest.UpdateOne(w.Context(), w.Store, w.letters[3], func(l *letter.Letter) error { return l.Restore(letter.Action{}) }))
		w.run(5)
		assert.Equal(t, []string{"5 new-group firing 2", "140 new-group resolved 2", "140 regression firing 1", "145 regression resolved 1"}, w.inbox.heard)
	})
}

func TestASteadyFlowIsNoSpikeButTenTimesItIs(t *testing.T) {
	withDefaults(t, func(w *world) {
		w.Rules.Off, w.Rules.Every = []string{alert.RuleOpenLetters, alert.RuleNewGroup}, time.Hour
		w.run(1)
		for range 24 {
			w.addNow("b", 99)
			w.run(60)
		}
		w.addNow("b", 900)
		w.run(180)
		assert.Empty(t, w.inbox.heard)
		w.addNow("b", 2000)
		w.run(240)
		assert.Equal(t, []string{"1653 spike firing 5276", "1767 spike resolved 5276"}, w.inbox.heard)
	})
}

func TestAFloodOfNewGroupsIsSummedUp(t *testing.T) {
	withDefaults(t, func(w *world) {
		w.Rules.Off = []string{alert.RuleOpenLetters}
		w.run(1)
		for n := range 50 {
			w.addNow(fmt.Sprint(n), 1)
		}
		w.run(20)
		assert.Len(t, w.inbox.heard, 11)
		assert.Contains(t, w.inbox.heard, "5 new-group firing 40")
	})
}

func TestAnAlertEscalatesUnlessItIsAcknowledgedOrMuted(t *testing.T) {
	for response, want := range map[string][2][]string{
		"none":        {{"0 open-letters firing 11", "60 open-letters firing 11", "70 open-letters resolved 10"}, {"15 open-letters firing 11", "60 open-letters firing 11", "70 open-letters resolved 10"}},
		"acknowledge": {{"0 open-letters firing 11", "70 open-letters resolved 10"}, nil},
		"mute":        {{"0 open-letters firing 11", "65 open-letters firing 11", "70 open-letters resolved 10"}, {"65 open-letters firing 11", "70 open-letters resolved 10"}},
	} {
		withDefaults(t, func(w *world) {
			pager := &inbox{start: time.Now(), before: w.inbox.before}
			w.Channels["pager"], w.Rules.Escalation.To = pager, []string{"pager"}
			w.add(11)
			w.run(3)
			overview, err := w.Overview(w.Context())
			require.NoError(t, err)
			switch response {
			case "acknowledge":
				_, err = w.Acknowledge(w.Context(), overview.Alerts[0].ID, "on-call", "")
			case "mute":
				err = w.Mute(w.Context(), &alert.Mute{Subject: alert.Subject{Topic: "orders.DLT"}, Until: time.Now().Add(time.Hour)})
			}
			require.NoError(t, err)
			w.run(65)
			w.drop(0)
			w.run(5)
			assert.Equal(t, want, [2][]string{w.inbox.heard, pager.heard}, response)
		})
	}
}
