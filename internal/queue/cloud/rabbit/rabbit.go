// Package rabbit is the driver for RabbitMQ.
package rabbit

import (
	"context"
	"crypto/rand"
	"errors"
	"math"
	"net/url"
	"runtime"
	"strings"
	"sync"
	"time"
	"unicode"

	amqp "github.com/rabbitmq/amqp091-go"
	"gocloud.dev/pubsub"
	"gocloud.dev/pubsub/rabbitpubsub"

	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/queue/cloud"
)

// Openers has the URL schemes of this package. gocloud's rabbit:// names no server, so AMQP's own are taken too.
var Openers = map[string]cloud.Opener{rabbitpubsub.Scheme: open, "amqp": open, "amqps": open}

const (
	routingKeyName = "routing-key"
	timeout        = 5 * time.Second
)

type driver struct {
	url, user string
	// A broker that is short of memory blocks a connection that publishes, and reading is what relieves it.
	reading, writing connection
	idle             idleTopics
}

type connection struct {
	mu   sync.Mutex
	open *amqp.Connection
}

func open(_ context.Context, location *url.URL) (cloud.Driver, error) {
	server := *location
	if server.Scheme == rabbitpubsub.Scheme {
		server.Scheme = "amqp"
	}
	uri, err := amqp.ParseURI(server.String())
	if err != nil || server.Host == "" {
		return nil, errors.New("the URL names the server, as in rabbit://user:password@host:5672/vhost")
	}
	return &driver{url: server.String(), user: uri.Username}, nil
}

func (c *connection) get(location string) (*amqp.Connection, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open == nil || c.open.IsClosed() {
		opened, err := amqp.DialConfig(location, amqp.Config{Dial: amqp.DefaultDial(timeout)})
		if err != nil {
			return nil, err
		}
		c.open = opened
	}
	return c.open, nil
}

func (c *connection) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open != nil {
		// Whatever was not acknowledged goes back to its queue.
		_ = c.open.CloseDeadline(time.Now().Add(time.Second))
	}
}

func (d *driver) Close() error {
	d.reading.close()
	d.writing.close()
	return nil
}

func (d *driver) Subscribe(_ context.Context, source string) (*pubsub.Subscription, error) {
	conn, err := d.reading.get(d.url)
	if err != nil {
		return nil, err
	}
	return rabbitpubsub.OpenSubscription(conn, source, &rabbitpubsub.SubscriptionOptions{PrefetchCount: new(2 * cloud.MaxBatch)}), nil
}

// Read acknowledges on the channel that the message came by. gocloud may have opened another by
// then, on which the same tag is a message that is not stored yet.
func (*driver) Read(_ context.Context, _ string, msg *pubsub.Message) (queue.Delivery, func() error) {
	var native amqp.Delivery
	msg.As(&native)
	// A delivery has no id that is surely its own, so each is a new letter.
	d := queue.Delivery{Record: recordOf(&native), MessageID: rand.Text(), Time: diedAt(native.Headers)}
	return d, func() error {
		// gocloud would log that the message was never acknowledged.
		runtime.SetFinalizer(msg, nil)
		return native.Ack(false)
	}
}

func (d *driver) Backlog(_ context.Context, source string) (int64, error) {
	conn, err := d.reading.get(d.url)
	if err != nil {
		return 0, err
	}
	channel, err := conn.Channel()
	if err != nil {
		return 0, err
	}
	defer channel.Close()
	state, err := channel.QueueDeclarePassive(source, true, false, false, false, nil)
	return int64(state.Messages), err
}

func (*driver) IsName(text string) bool {
	return text != "" && len(text) <= math.MaxUint8 && !strings.ContainsFunc(text, unicode.IsControl)
}

func (d *driver) Write(out queue.Outgoing) (*pubsub.Message, string, error) {
	record, note := setAside(out.Record, d.user)
	publishing, err := publishingOf(record)
	msg := cloud.Native(func(native *amqp.Publishing) { *native = publishing })
	msg.Metadata = map[string]string{routingKeyName: out.Topic}
	return msg, note, err
}
