package consumer_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/functions/consumer"
)

// broker has one partition for each topic, and gives each group one message at a time, as Kafka does.
// It is no Kafka, which also shows that the middleware needs none.
type broker struct {
	start time.Time

	mu       sync.Mutex
	topics   map[string][]*message.Message
	acked    map[string]int
	attempts []string
	grew     chan struct{}
	refuse   func(topic string) error
}

func (b *broker) Publish(topic string, messages ...*message.Message) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.refuse(topic); err != nil {
		return err
	}
	b.topics[topic] = append(b.topics[topic], messages...)
	close(b.grew)
	b.grew = make(chan struct{})
	return nil
}

func (*broker) Close() error { return nil }

type member struct {
	*broker
	group string
}

func (m member) Subscribe(ctx context.Context, topic string) (<-chan *message.Message, error) {
	out := make(chan *message.Message)
	go func() {
		defer close(out)
		for ctx.Err() == nil {
			m.mu.Lock()
			waiting, grew := m.topics[topic][m.acked[m.group+"/"+topic]:], m.grew
			m.mu.Unlock()
			if len(waiting) == 0 {
				select {
				case <-grew:
				case <-ctx.Done():
				}
				continue
			}
			msg := waiting[0].Copy()
			msg.SetContext(ctx)
			out <- msg
			select {
			case <-msg.Acked():
				m.mu.Lock()
				m.acked[m.group+"/"+topic]++
				m.mu.Unlock()
			case <-msg.Nacked():
			}
		}
	}()
	return out, nil
}

type scenario struct {
	topic    string
	payloads []string
	configs  []consumer.Config
	handle   func(group string, msg *message.Message) error
	refuse   func(topic string, since time.Duration) error
	// outer is middleware around the consumer's.
	outer []message.HandlerMiddleware
}

// run gives a scenario an hour of a fake clock.
func (s scenario) run(t *testing.T) (b *broker) {
	synctest.Test(t, func(t *testing.T) {
		b = &broker{start: time.Now(), topics: map[string][]*message.Message{}, acked: map[string]int{}, grew: make(chan struct{})}
		b.refuse = func(topic string) error {
			if s.refuse == nil {
				return nil
			}
			return s.refuse(topic, time.Since(b.start))
		}
		topic := cmp.Or(s.topic, "orders")
		for _, payload := range s.payloads {
			b.topics[topic] = append(b.topics[topic], message.NewMessage("id-"+payload, []byte(payload)))
		}
		router, err := message.NewRouter(message.RouterConfig{}, nil)
		require.NoError(t, err)
		router.AddMiddleware(s.outer...)
		for _, config := range s.configs {
			config.Group, config.Publisher, config.Logger = cmp.Or(config.Group, "billing"), b, slog.New(slog.DiscardHandler)
			c, err := consumer.New(config)
			require.NoError(t, err)
			require.NoError(t, c.AddHandler(router, topic, func(group string) (message.Subscriber, error) { return member{b, group}, nil },
				func(msg *message.Message) error {
					b.mu.Lock()
					b.attempts = append(b.attempts, fmt.Sprintf("%s %v", msg.Payload, time.Since(b.start)))
					b.mu.Unlock()
					return s.handle(config.Group, msg)
				}))
		}
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Hour, cancel)
		require.NoError(t, router.Run(ctx))
	})
	return b
}

func failIfBad(_ string, msg *message.Message) error {
	if strings.HasPrefix(string(msg.Payload), "bad") {
		return errors.New("no seats")
	}
	return nil
}

func TestByDefaultAMessageIsRetriedThreeTimesASecondApart(t *testing.T) {
	b := scenario{payloads: []string{"bad", "good"}, configs: []consumer.Config{{}}, handle: func(group string, msg *message.Message) error {
		err := failIfBad(group, msg)
		// What one attempt does to the message reaches neither the next nor the dead letter.
		msg.Payload[0] = 'X'
		msg.Metadata.Set("scribble", "1")
		return err
	}}.run(t)
	assert.Equal(t, []string{"bad 0s", "bad 1s", "bad 2s", "bad 3s", "good 3s"}, b.attempts)
	require.Len(t, b.topics["orders.DLT"], 1)
	dead := b.topics["orders.DLT"][0]
	assert.Equal(t, []string{"id-bad", "bad", "orders", "billing", "no seats", ""}, []string{
		dead.UUID, string(dead.Payload), dead.Metadata["kafka_dlt-original-topic"], dead.Metadata["kafka_dlt-original-consumer-group"],
		dead.Metadata["kafka_dlt-exception-message"], dead.Metadata["scribble"],
	})
}

func invalidOrder() error {
	return consumer.Permanent(&fs.PathError{Op: "open", Path: "x", Err: fs.ErrNotExist})
}

func crash() error { panic("nil map") }

func TestEachWayToFailIsDescribed(t *testing.T) {
	for name, c := range map[string]struct {
		fail        func(*message.Message) error
		attempts    int
		kind, frame string
	}{
		"permanent": {func(*message.Message) error { return fmt.Errorf("read: %w", invalidOrder()) }, 1, "fs.PathError", "consumer_test.invalidOrder()"},
		"panic":     {func(*message.Message) error { return crash() }, 4, "panic", "consumer_test.crash()"},
		"plain":     {func(*message.Message) error { return errors.New("plain") }, 4, "", "consumer_test.go:"},
		"nack":      {func(msg *message.Message) error { msg.Nack(); return nil }, 4, "", "consumer_test.go:"},
	} {
		b := scenario{payloads: []string{"m"}, configs: []consumer.Config{{}}, handle: func(_ string, msg *message.Message) error { return c.fail(msg) }}.run(t)
		assert.Len(t, b.attempts, c.attempts, name)
		dead := b.topics["orders.DLT"][0].Metadata
		assert.Equal(t, c.kind, dead["kafka_dlt-exception-fqcn"], name)
		assert.Contains(t, dead["kafka_dlt-exception-stacktrace"], c.frame, name)
	}
	assert.NoError(t, consumer.Permanent(nil))
}

func TestRedeliveriesFollowTheBackoffWhileTheMainTopicMoves(t *testing.T) {
	for _, c := range []struct {
		backoff consumer.Backoff
		times   string
	}{
		{consumer.Backoff{Retries: 2, Delay: 5 * time.Second}, "5s 10s"},
		{consumer.Backoff{Retries: 4, Delay: time.Second, Multiplier: 3, MaxDelay: 10 * time.Second}, "1s 4s 13s 23s"},
		{consumer.Backoff{Retries: 1000, Delay: 4 * time.Second, Deadline: 13 * time.Second}, "4s 8s 12s"},
	} {
		b := scenario{payloads: []string{"bad", "good"}, configs: []consumer.Config{{Redelivery: &c.backoff}}, handle: failIfBad}.run(t)
		want := []string{"bad 0s", "good 0s"}
		for at := range strings.FieldsSeq(c.times) {
			want = append(want, "bad "+at)
		}
		assert.Equal(t, want, b.attempts)
		assert.Len(t, b.topics["orders-retry"], len(want)-2, "waiting writes nothing")
		assert.ElementsMatch(t, []string{"orders", "orders-retry", "orders.DLT"}, slices.Collect(maps.Keys(b.topics)))
		dead := b.topics["orders.DLT"][0].Metadata
		assert.Equal(t, []string{"orders", ""}, []string{dead["kafka_dlt-original-topic"], dead["redrive-retry"]})
	}
}

func TestJitterVariesTheDelayWithinItsShareAndTheCap(t *testing.T) {
	backoff := &consumer.Backoff{Retries: 200, Delay: 10 * time.Second, Jitter: 0.5, MaxDelay: 13 * time.Second}
	var times []time.Time
	scenario{payloads: []string{"bad"}, configs: []consumer.Config{{Redelivery: backoff}}, handle: func(group string, msg *message.Message) error {
		times = append(times, time.Now())
		return failIfBad(group, msg)
	}}.run(t)
	var delays []time.Duration
	for i := range len(times) - 1 {
		delays = append(delays, times[i+1].Sub(times[i]))
	}
	assert.InDelta(t, 6*time.Second, slices.Min(delays), float64(time.Second))
	assert.Equal(t, 13*time.Second, slices.Max(delays))
}

func TestALongWaitNeitherSpinsNorHoldsUpAShortOne(t *testing.T) {
	b := scenario{
		payloads: []string{"bad first", "slow", "bad second"},
		configs:  []consumer.Config{{Redelivery: &consumer.Backoff{Retries: 2, Delay: time.Second, Multiplier: 600}}},
		handle: func(group string, msg *message.Message) error {
			if string(msg.Payload) == "slow" {
				time.Sleep(10 * time.Second)
			}
			return failIfBad(group, msg)
		},
	}.run(t)
	assert.Equal(t, []string{
		"bad first 0s", "slow 0s", "bad first 1s", "bad second 10s", "bad second 31s", "bad first 10m1s", "bad second 10m31s",
	}, b.attempts)
	assert.LessOrEqual(t, len(b.topics["orders-retry"]), 2*22, "each goes round twice a minute")
}

func TestARedeliveryReachesOnlyTheGroupThatFailed(t *testing.T) {
	backoff := &consumer.Backoff{Retries: 2, Delay: time.Second}
	var mu sync.Mutex
	calls := map[string]int{}
	b := scenario{
		payloads: []string{"m"}, configs: []consumer.Config{{Redelivery: backoff}, {Group: "email", Redelivery: backoff}},
		handle: func(group string, msg *message.Message) error {
			mu.Lock()
			defer mu.Unlock()
			assert.Empty(t, msg.Metadata, "the handler sees none of the bookkeeping")
			if calls[group]++; group == "billing" && calls[group] < 3 {
				return errors.New("not yet")
			}
			return nil
		},
	}.run(t)
	assert.Equal(t, map[string]int{"billing": 3, "email": 1}, calls)
	assert.Empty(t, b.topics["orders.DLT"])
}

func TestTheSuffixNeverStacks(t *testing.T) {
	b := scenario{
		topic: "orders-retry", payloads: []string{"bad"}, handle: failIfBad,
		configs: []consumer.Config{{Redelivery: &consumer.Backoff{Retries: 2}}},
	}.run(t)
	assert.Len(t, b.attempts, 3)
	assert.ElementsMatch(t, []string{"orders-retry", "orders-retry.DLT"}, slices.Collect(maps.Keys(b.topics)))
}

func TestNothingIsAcknowledgedUntilTheNextPlaceHasIt(t *testing.T) {
	for down, unacked := range map[string]string{"orders-retry": "billing/orders", "orders.DLT": "billing-retry/orders-retry"} {
		for outage, acked := range map[time.Duration]int{time.Minute: 1, 2 * time.Hour: 0} {
			b := scenario{
				payloads: []string{"bad"}, configs: []consumer.Config{{Redelivery: &consumer.Backoff{Retries: 1}}}, handle: failIfBad,
				refuse: func(topic string, since time.Duration) error {
					if topic == down && since < outage {
						return errors.New("down")
					}
					return nil
				},
			}.run(t)
			assert.Equal(t, []int{acked, acked}, []int{b.acked[unacked], len(b.topics["orders.DLT"])}, "%s down for %v", down, outage)
			assert.LessOrEqual(t, len(b.attempts), 2, "the handler does not run again for a failed write")
		}
	}
}

func TestAShutdownIsNoFailureButATimeoutIs(t *testing.T) {
	waitForContext := func(_ string, msg *message.Message) error {
		<-msg.Context().Done()
		return consumer.Permanent(msg.Context().Err())
	}
	b := scenario{payloads: []string{"m"}, configs: []consumer.Config{{}}, handle: waitForContext}.run(t)
	assert.Equal(t, []int{0, 0}, []int{b.acked["billing/orders"], len(b.topics["orders.DLT"])})

	timeout := []message.HandlerMiddleware{middleware.Timeout(time.Second)}
	b = scenario{payloads: []string{"m"}, configs: []consumer.Config{{}}, handle: waitForContext, outer: timeout}.run(t)
	assert.Equal(t, []int{1, 1}, []int{b.acked["billing/orders"], len(b.topics["orders.DLT"])})

	b = scenario{
		payloads: []string{"bad"}, configs: []consumer.Config{{Redelivery: &consumer.Backoff{Retries: 1, Delay: 20 * time.Second}}},
		handle: failIfBad, outer: timeout,
	}.run(t)
	assert.Equal(t, []string{"bad 0s", "bad 20s"}, b.attempts, "a timeout does not cut a delay short")
	assert.Len(t, b.topics["orders-retry"], 1, "nor does it make the wait go round the topic")

	b = scenario{payloads: []string{"m"}, configs: []consumer.Config{{}}, outer: timeout, handle: func(_ string, msg *message.Message) error {
		<-msg.Context().Done()
		return msg.Context().Err()
	}}.run(t)
	assert.Equal(t, []string{"m 0s", "m 2s", "m 4s", "m 6s"}, b.attempts, "each attempt has the timeout to itself")
}

func TestAMessageThatIsRefusedForGoodGoesToTheDeadLetterTopic(t *testing.T) {
	b := scenario{
		payloads: []string{"bad", "next"}, configs: []consumer.Config{{Redelivery: &consumer.Backoff{Retries: 3}}}, handle: failIfBad,
		refuse: func(topic string, _ time.Duration) error {
			return map[string]error{"orders-retry": sarama.ErrMessageSizeTooLarge}[topic]
		},
	}.run(t)
	assert.Equal(t, []int{2, 1}, []int{b.acked["billing/orders"], len(b.topics["orders.DLT"])})

	redrive := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusRequestEntityTooLarge) }))
	defer redrive.Close()
	c, err := consumer.New(consumer.Config{Group: "g", Push: &consumer.Push{URL: redrive.URL}, Retry: &consumer.Backoff{}, Publisher: publisherFunc(func(topic string) {
		b.topics["pushed"+topic] = nil
	})})
	require.NoError(t, err)
	_, err = c.Middleware(func(*message.Message) ([]*message.Message, error) { return nil, errors.New("no seats") })(message.NewMessage("id", nil))
	require.NoError(t, err)
	assert.Contains(t, b.topics, "pushed.DLT")
}

type publisherFunc func(topic string)

func (p publisherFunc) Publish(topic string, _ ...*message.Message) error {
	p(topic)
	return nil
}

func (publisherFunc) Close() error { return nil }

func TestABadConfigIsRefused(t *testing.T) {
	for words, config := range map[string]consumer.Config{
		"Group is required":            {Publisher: &broker{}},
		"a Publisher or Push":          {Group: "g"},
		"Redelivery needs a Publisher": {Group: "g", Push: &consumer.Push{URL: "http://127.0.0.1:1"}, Redelivery: &consumer.Backoff{}},
		"Push: url must be":            {Group: "g", Push: &consumer.Push{URL: "redrive:8080"}},
		"Retry.Retries is zero":        {Group: "g", Publisher: &broker{}, Retry: &consumer.Backoff{Delay: time.Second}},
		"Redelivery.Jitter":            {Group: "g", Publisher: &broker{}, Redelivery: &consumer.Backoff{Retries: 1, Jitter: 20}},
		"Retry.Multiplier":             {Group: "g", Publisher: &broker{}, Retry: &consumer.Backoff{Retries: 1, Multiplier: 0.5}},
	} {
		_, err := consumer.New(config)
		assert.ErrorContains(t, err, words)
	}
}

func TestImportingItPullsInNoStoreCloudOrAPICode(t *testing.T) {
	imports, err := exec.Command("go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	require.Contains(t, string(imports), "IBM/sarama")
	for _, heavy := range []string{"internal/store", "internal/api", "internal/config", "redis", "sqlite", "huma", "aws", "gocloud", "prometheus", "franz-go"} {
		assert.NotContains(t, string(imports), heavy)
	}
}
