package kafka

import (
	"errors"
	"strconv"
	"sync"

	"github.com/IBM/sarama"
	wmkafka "github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/redrive/redrive/internal/queue/lossless"
)

func (e *Endpoint) connectPublisher() (*wmkafka.Publisher, error) {
	settings := *e.client.Config()
	return wmkafka.NewPublisher(wmkafka.PublisherConfig{
		Brokers: e.config.Brokers, Marshaler: lossless.Marshaler{}, OverwriteSaramaConfig: &settings,
	}, nil)
}

// createTopic is no error for a topic that exists.
func (e *Endpoint) createTopic(topic string, partitions int32, settings map[string]*string) error {
	// The admin shares the endpoint's client, and so must not be closed.
	admin, err := sarama.NewClusterAdminFromClient(e.client)
	if err != nil {
		return err
	}
	err = admin.CreateTopic(topic, &sarama.TopicDetail{NumPartitions: partitions, ReplicationFactor: -1, ConfigEntries: settings}, false)
	if errors.Is(err, sarama.ErrTopicAlreadyExists) {
		return nil
	}
	return err
}

// CompanionPublisher is a Watermill publisher for topics that go with others, as a dead-letter topic
// does. It connects on first use, and creates a topic that is missing if Redrive may.
type CompanionPublisher struct {
	endpoint *Endpoint
	// models has the topic that each takes its partitions and its size limit from.
	models map[string]string

	mu        sync.Mutex
	publisher *wmkafka.Publisher
	exists    map[string]bool
}

// NewCompanionPublisher takes each topic's model.
func (e *Endpoint) NewCompanionPublisher(models map[string]string) *CompanionPublisher {
	return &CompanionPublisher{endpoint: e, models: models, exists: map[string]bool{}}
}

// Publish implements message.Publisher.
func (p *CompanionPublisher) Publish(topic string, messages ...*message.Message) error {
	publisher, notCreated, err := p.prepare(topic)
	if err == nil {
		err = publisher.Publish(topic, messages...)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.exists[topic] = err == nil; err != nil {
		return errors.Join(err, notCreated)
	}
	return nil
}

func (p *CompanionPublisher) prepare(topic string) (publisher *wmkafka.Publisher, notCreated, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.publisher == nil {
		if p.publisher, err = p.endpoint.connectPublisher(); err != nil {
			return nil, nil, err
		}
	}
	if !p.exists[topic] {
		notCreated = p.create(topic)
	}
	return p.publisher, notCreated, nil
}

func (p *CompanionPublisher) create(topic string) error {
	// A record that fitted its own topic has to fit this one, with the account of its failure.
	const sizeLimit, failureBytes = "max.message.bytes", 32 << 10
	e := p.endpoint
	partitions, err := e.client.Partitions(p.models[topic])
	if err != nil {
		return err
	}
	settings := map[string]*string{}
	limit, _ := e.topicSetting(p.models[topic], sizeLimit)
	if bytes, err := strconv.ParseInt(limit, 10, 31); err == nil {
		settings[sizeLimit] = new(strconv.FormatInt(bytes+failureBytes, 10))
	}
	return e.createTopic(topic, int32(len(partitions)), settings) //nolint:gosec // Kafka counts them in 32 bits.
}

// Close implements message.Publisher.
func (p *CompanionPublisher) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.publisher == nil {
		return nil
	}
	return p.publisher.Close()
}
