//go:build real

package queues_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
)

type rabbit struct {
	broker
	t       *testing.T
	channel *amqp.Channel
}

func newRabbit(t *testing.T, address string) *rabbit {
	connection, err := amqp.Dial("amqp://guest:guest@" + address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = connection.Close() })
	r := &rabbit{t: t}
	r.channel, err = connection.Channel()
	require.NoError(t, err)
	r.origin = "shop/" + servers.UniqueName()
	r.dlq = r.origin + ".dlq"
	r.config = cloudConfig("rabbit://guest:guest@"+address, r.dlq)
	for name, settings := range map[string]amqp.Table{r.dlq: nil, r.origin: {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": r.dlq}} {
		_, err = r.channel.QueueDeclare(name, true, false, false, false, settings)
		require.NoError(t, err)
	}
	r.fail = func(m message) {
		p := amqp.Publishing{Body: []byte(m.value), Headers: amqp.Table{}}
		for name, value := range m.headers {
			p.Headers[name] = value
		}
		r.reject(p)
	}
	r.next = func() message {
		d := r.get()
		m := message{string(d.Body), map[string]string{}}
		for name, value := range d.Headers {
			m.headers[name] = fmt.Sprint(value)
		}
		return m
	}
	return r
}

func (r *rabbit) get() (d amqp.Delivery) {
	rig.Eventually(r.t, "a message", func() (found bool) {
		var err error
		d, found, err = r.channel.Get(r.origin, false)
		require.NoError(r.t, err)
		return found
	})
	return d
}

func (r *rabbit) reject(p amqp.Publishing) (asReceived amqp.Delivery) {
	require.NoError(r.t, r.channel.PublishWithContext(r.t.Context(), "", r.origin, true, false, p))
	d := r.get()
	require.NoError(r.t, d.Reject(false))
	return d
}

func TestRabbitMQ(t *testing.T) {
	address := servers.RabbitMQ(t)
	conform(t, func(t *testing.T) *broker { return &newRabbit(t, address).broker })

	t.Run("properties and types survive, and a replay that fails again is the same letter", func(t *testing.T) {
		b, at := newRabbit(t, address), time.Unix(1700000000, 0)
		first := b.reject(amqp.Publishing{
			Body: []byte{0, 0xff}, ContentType: "application/x-protobuf", CorrelationId: "c", MessageId: "m", ReplyTo: "r", Priority: 3, Timestamp: at,
			Headers: amqp.Table{
				"small": int8(-1), "big": int64(1) << 60, "ratio": 0.1, "yes": true, "nothing": nil, "empty": "", "at": at, "raw": []byte("text"),
				"price": amqp.Decimal{Scale: 2, Value: 995}, "nested": amqp.Table{"list": []any{int32(1), "two", amqp.Table{}}},
			},
		})
		r := b.start(t)
		r.Act("replay", r.Await(1)[0].ID, nil)
		replayed := b.get()
		require.NoError(t, replayed.Reject(false))
		assert.Equal(t, []string{"failed", "replayed", "returned"}, rig.Events(r.AwaitEvents(1, 3)))

		delete(replayed.Headers, "redrive-id")
		first.DeliveryMode, first.DeliveryTag = amqp.Persistent, replayed.DeliveryTag
		assert.Equal(t, first, replayed)
	})

	t.Run("what RabbitMQ would act on is set aside, and a key survives a second failure", func(t *testing.T) {
		b := newRabbit(t, address)
		r := b.start(t)
		id := r.Push(object{
			"origin": object{"topic": b.origin, "service": "billing"}, "key": object{"text": "k"}, "value": object{"text": "v"},
			"headers": []object{header("CC", "audit"), header("amqp.user-id", "shop")},
		}).ID
		assert.Contains(t, r.Act("replay", id, nil).History[1].Note, "CC went as the header original-CC")
		require.NoError(t, b.get().Reject(false))
		again := r.Await(2)[1]
		assert.Equal(t, "k", string(rig.Raw(again.Key)))
		r.Act("replay", again.ID, nil)
		b.requireReplay(t, message{"v", map[string]string{"original-CC": "audit", "original-amqp.user-id": "shop", "redrive-key": "k"}})
	})

	t.Run("a message that the broker refuses fails alone", func(t *testing.T) {
		b := newRabbit(t, address)
		r := b.start(t)
		b.push(r, object{"text": "bad"}, header("amqp.expiration", "soon"))
		b.push(r, object{"text": "good"})
		answer := rig.Call[object](r.Client, http.StatusOK, "POST /api/dlq/reprocess", object{"dltTopic": "http", "mainTopic": b.origin})
		assert.Equal(t, []any{1.0, 1.0}, []any{answer["reprocessedCount"], answer["failedCount"]})
		assert.Equal(t, "good", b.next().value)
	})

	t.Run("a backlog is read whole, and takes more replays than a connection has channels", func(t *testing.T) {
		b := newRabbit(t, address)
		for n := range 2100 {
			require.NoError(t, b.channel.PublishWithContext(t.Context(), "", b.dlq, true, false, amqp.Publishing{Body: fmt.Append(nil, n)}))
		}
		r := b.start(t)
		r.AwaitCount(2100)
		r.Refused(http.StatusUnprocessableEntity, "no destination", rig.Action("replay", 1), nil)
		for id := range int64(2100) {
			r.Act("replay", id+1, object{"to": object{"topic": b.origin}})
		}
		r.Stop()
		left, err := b.channel.QueueDeclarePassive(b.dlq, true, false, false, false, nil)
		require.NoError(t, err)
		assert.Zero(t, left.Messages)
	})
}
