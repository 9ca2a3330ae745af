package e2e_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/functions/consumer"
	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/tests/rig"
)

var errOutOfStock = errors.New("out of stock")

func TestRedeliveryWalkThrough(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"topic", "push"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			retries, shipments := s.Topic("orders-retry", 1), s.Topic("shipments", 1)
			s.config.Auth.Tokens = []config.Token{{Name: "shop", Token: "p", Role: "producer"}, {Name: "admin", Token: "a", Role: "admin"}}
			s.start().Client = s.With("Authorization", "Bearer a")
			settings := consumer.Config{Group: "billing", Redelivery: &consumer.Backoff{Retries: 2, Delay: 20 * time.Millisecond}}
			if way == "push" {
				settings.Push = &consumer.Push{URL: s.URL + "/", Token: "p"}
			}
			sender, err := consumer.Kafka{Brokers: []string{s.Address}}.Sender(consumer.SenderConfig{})
			require.NoError(t, err)
			t.Cleanup(func() { require.NoError(t, sender.Close()) })
			var inStock atomic.Bool
			s.consume(settings, func(msg *message.Message) error {
				if !inStock.Load() {
					return errOutOfStock
				}
				_, _, err := sender.Send(msg.Context(), shipments, "shipped").Wait(msg.Context())
				return err
			})

			ids := headers("correlation_id=c-1", "traceparent=00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01")
			own := append(headers("a=1", "null", "empty=", "a=\xff"), ids...)
			s.Produce(s.orders, &kgo.Record{Partition: 2, Key: []byte{0xff}, Headers: own})
			l := s.Get(s.Await(1)[0].ID)
			assert.Len(t, s.Records(retries), 2)
			assert.Equal(t, []any{s.orders, int32(2), int64(0), s.Prefix + "billing", "out of stock", true},
				[]any{l.Origin.Topic, *l.Origin.Partition, *l.Origin.Offset, l.Origin.Service, l.Failure.Message, l.Tombstone})
			assert.Contains(t, l.Failure.Stack, "e2e_test.TestRedeliveryWalkThrough")

			s.Act("replay", l.ID, nil)
			assert.Equal(t, []string{"failed", "replayed", "returned"}, rig.Events(s.AwaitEvents(l.ID, 3)))
			assert.Len(t, s.Records(retries), 4, "a replay gets its redeliveries anew")

			s.Produce(s.orders, text("k", "a test order"))
			assert.Equal(t, "dropped", s.Act("drop", s.Await(2)[1].ID, nil).State)
			inStock.Store(true)
			replayed := s.replay(l.ID, nil)
			assert.Equal(t, []any{[]byte{0xff}, []byte(nil), int32(2), own}, []any{replayed.Key, replayed.Value, replayed.Partition, ownHeaders(t, replayed)})
			assert.Equal(t, ids, s.Next(s.Connect(kgo.ConsumeTopics(shipments))).Headers)
		})
	}
}

func TestAMessageThatWaitsHoldsUpNeitherItsTopicNorAnotherGroup(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	retries := s.Topic("orders-retry", 3)
	var billed, mailed atomic.Int32
	s.consume(consumer.Config{Group: "billing", Redelivery: &consumer.Backoff{Retries: 1, Delay: time.Hour}}, func(msg *message.Message) error {
		if string(msg.Payload) == "bad" {
			return errOutOfStock
		}
		billed.Add(1)
		return nil
	})
	s.consume(consumer.Config{Group: "email", Redelivery: &consumer.Backoff{Retries: 1}}, func(*message.Message) error {
		mailed.Add(1)
		return nil
	})
	s.Produce(s.orders, text("k", "bad"), text("k", "1"), text("k", "2"))
	rig.Eventually(t, "the main topic to move on", func() bool { return billed.Load() == 2 && s.Committed(s.Prefix+"billing", s.orders) == 3 })
	rig.Eventually(t, "the other group to pass the redelivery", func() bool { return s.Committed(s.Prefix+"email-retry", retries) >= 1 && mailed.Load() >= 3 })
	assert.EqualValues(t, 3, mailed.Load())
}

func TestADeadLetterThatIsTooLargeLosesItsStackNotItsMessage(t *testing.T) {
	t.Parallel()
	k := rig.NewKafka(t)
	s := &shop{Kafka: k, t: t, config: k.Config(), orders: k.Topic("orders", 1), dlt: k.Topic("orders.DLT", 1, "max.message.bytes", "11000")}
	s.start().consume(consumer.Config{Group: "billing"}, func(*message.Message) error {
		return consumer.Permanent(fmt.Errorf("%w: %s", errOutOfStock, strings.Repeat("long ", 2000)))
	})
	value := bytes.Repeat([]byte{'x'}, 10000)
	s.Produce(s.orders, &kgo.Record{Value: value})
	l := s.Get(s.Await(1)[0].ID)
	assert.Equal(t, value, rig.Raw(l.Value))
	assert.Contains(t, l.Failure.Message, "out of stock")
}

func TestAPushThatIsRefusedIsRepeatedUnderTheSameKey(t *testing.T) {
	t.Parallel()
	s, redrive := newShop(t), rig.NewReceiver(t)
	redrive.Answer(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	s.consume(consumer.Config{Group: "billing", Retry: &consumer.Backoff{}, Push: &consumer.Push{URL: redrive.URL}},
		func(*message.Message) error { return errOutOfStock })
	s.Produce(s.orders, text("k", "v"), text("k", "v"))
	refused := redrive.Await(2)
	assert.Equal(t, []any{refused[0].Header, refused[0].Body}, []any{refused[1].Header, refused[1].Body})

	redrive.Answer(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusCreated) })
	rig.Eventually(t, "the commit", func() bool { return s.Committed(s.Prefix+"billing", s.orders) == 2 })
	all := redrive.Requests()
	assert.NotEqual(t, all[0].Header.Get("Idempotency-Key"), all[len(all)-1].Header.Get("Idempotency-Key"))
}
