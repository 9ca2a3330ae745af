package rabbit

import (
	"context"
	"slices"
	"sync"

	amqp "github.com/rabbitmq/amqp091-go"
	"gocloud.dev/pubsub"
	"gocloud.dev/pubsub/rabbitpubsub"

	"github.com/redrive/redrive/internal/queue/cloud"
)

// gocloud never closes a topic's channel, and a connection has 2,047. So topics are lent, and used again.
type idleTopics struct {
	mu     sync.Mutex
	topics []*lentTopic
}

type lentTopic struct {
	*pubsub.Topic
	conn   *amqp.Connection
	driver *driver
}

// Topic is the default exchange, which routes by the queue's name. The message's first exchange
// would give it to every bound queue again. gocloud publishes as mandatory, and waits for the confirmation.
func (d *driver) Topic(context.Context, string) (cloud.Topic, error) {
	conn, err := d.writing.get(d.url)
	if err != nil {
		return nil, err
	}
	idle := &d.idle
	idle.mu.Lock()
	defer idle.mu.Unlock()
	if idle.topics = slices.DeleteFunc(idle.topics, func(t *lentTopic) bool { return t.conn != conn }); len(idle.topics) == 0 {
		return &lentTopic{rabbitpubsub.OpenTopic(conn, "", &rabbitpubsub.TopicOptions{KeyName: routingKeyName}), conn, d}, nil
	}
	topic := idle.topics[0]
	idle.topics = idle.topics[1:]
	return topic, nil
}

// Shutdown gives the topic back, unless a send ran out of time and may still be under way.
func (t *lentTopic) Shutdown(ctx context.Context) error {
	if ctx.Err() != nil {
		t.driver.writing.close()
		return t.Topic.Shutdown(ctx)
	}
	idle := &t.driver.idle
	idle.mu.Lock()
	defer idle.mu.Unlock()
	idle.topics = append(idle.topics, t)
	return nil
}
