package e2e_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/functions/service"
	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/tests/rig"
)

func (s *shop) previewRule() api.RulePreview {
	return rig.Call[api.RulePreview](s.Client, http.StatusOK, "GET /v1/rules/again/preview", nil)
}

func (s *shop) recoverBy(rule service.RecoveryRule) {
	rule.Name, rule.Select, rule.Destinations = "again", &service.Selection{Q: "Payment failed"}, []string{s.orders, "de*", "other/*", "callback"}
	s.config.Recovery = []service.RecoveryRule{rule}
	s.start()
	rig.Eventually(s.t, "the rule to begin", func() bool { return rule.Enabled != nil || !s.previewRule().Rule.Since.IsZero() })
}

func TestARuleBacksOffAndThenLeavesTheLetterToAPerson(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.fail(text("old", "old"))
	s.recoverBy(service.RecoveryRule{Delay: 400 * time.Millisecond, Multiplier: 2})
	elsewhere := s.failure()
	elsewhere.Topic = s.Topic("payments", 1)
	s.fail(text("new", "new"))
	s.Produce(s.dlt, &kgo.Record{Headers: elsewhere.Headers()}, causedBy("java.lang.NullPointerException", time.Now()))
	consumer := s.Connect(kgo.ConsumeTopics(s.orders))
	for range 3 {
		s.failAgain(s.Next(consumer), "billing")
	}
	history := s.AwaitEvents(2, 7).History
	for i, delay := range []int64{400, 800, 1600} {
		assert.GreaterOrEqual(t, history[2*i+1].At.Sub(history[2*i].At).Milliseconds(), delay)
		assert.Equal(t, "rule again", history[2*i+1].By)
	}
	p := s.previewRule()
	assert.Equal(t, []int64{1, 1, 1, 0, 3}, []int64{p.Older.Count, p.Exhausted.Count, p.Blocked.Count, p.Due.Count + p.Waiting.Count, p.Rule.Spent})
	assert.Equal(t, []string{"new", "new", "new"}, values(s.Records(s.orders)))
	assert.Empty(t, s.Records(elsewhere.Topic))
}

func TestARuleEndsALoopThatLosesTheHeader(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.recoverBy(service.RecoveryRule{Delay: time.Millisecond, Attempts: new(int64(2))})
	consumer := s.Connect(kgo.ConsumeTopics(s.orders))
	for range 2 {
		s.fail(text("k", "v"))
		s.Next(consumer)
	}
	s.fail(text("k", "v"))
	s.AwaitCount(3)
	// Letters go oldest first, so this one's replay shows that the rule has passed over the third.
	s.fail(text("k", "another"))
	assert.Equal(t, "another", string(s.Next(consumer).Value))
	assert.EqualValues(t, 1, s.previewRule().Exhausted.Count)
}

func TestARuleCanBePreviewedFirstAndKeepsToItsBudget(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.failNumbered(0, 10)
	rule := service.RecoveryRule{Enabled: new(false), IncludeOlder: true, Delay: time.Millisecond, PerHour: new(int64(4))}
	s.recoverBy(rule)
	rig.Eventually(t, "ten to be due", func() bool { return s.previewRule().Due.Count == 10 })
	s.Stop()
	require.Empty(t, s.Records(s.orders))

	rule.Enabled = nil
	s.recoverBy(rule)
	second := rig.Start(t, s.config)
	rig.Eventually(t, "the budget to be spent", func() bool { return s.Stats().Replayed >= 4 })
	second.Stop()
	s.Stop()
	assert.Equal(t, []string{"0", "1", "2", "3"}, values(s.Records(s.orders)))
	assert.EqualValues(t, 4, rig.Call[api.Rules](s.start().Client, http.StatusOK, "GET /v1/rules", nil).Rules[0].Spent)
}

func TestAnOutageSpendsARulesBudgetOnlyOnWhatWasTried(t *testing.T) {
	t.Parallel()
	callback, s := rig.NewReceiver(t), newShop(t)
	callback.Answer(func(w http.ResponseWriter, _ *http.Request) {
		if len(callback.Requests()) <= 2 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	s.config.Endpoints.HTTP = []service.HTTPEndpoint{{Name: "callback", URL: callback.URL}}
	s.failNumbered(0, 20)
	s.recoverBy(service.RecoveryRule{IncludeOlder: true, Delay: time.Millisecond, PerHour: new(int64(25)), To: service.Destination{Endpoint: "callback"}})
	rig.Eventually(t, "every letter", func() bool { return s.Stats().Replayed == 20 })
	assert.EqualValues(t, 22, s.previewRule().Rule.Spent)
}

func TestARuleThatWasRemovedBeginsAgainWhenItComesBack(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.recoverBy(service.RecoveryRule{})
	began := s.previewRule().Rule.Since
	rules := s.config.Recovery
	rig.Eventually(t, "the rule to begin again", func() bool {
		s.Stop()
		s.config.Recovery = nil
		s.start().Push(minimal)
		s.Stop()
		s.config.Recovery = rules
		s.recoverBy(service.RecoveryRule{})
		return s.previewRule().Rule.Since.After(began)
	})
}
