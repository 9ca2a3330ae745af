package consumer

import (
	"cmp"
	"log/slog"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill"
	wmkafka "github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/redrive/redrive/internal/queue/lossless"
)

// Marshaler is for watermill-kafka subscribers and publishers that are built by hand. It treats
// ordinary messages as the default one does, and keeps the keys, the nulls, and the order and
// repeats of headers of those that fail.
type Marshaler = lossless.Marshaler

// Kafka makes watermill-kafka publishers and subscribers that lose nothing.
type Kafka struct {
	Brokers []string
	// Configure, if set, changes sarama's settings, such as TLS and SASL, after these have been made:
	// acks from all replicas, Java's partitioner, committed reads, and a start at the oldest offset.
	Configure func(*sarama.Config)
	// Logger hears watermill-kafka's errors. Nil means slog.Default().
	Logger *slog.Logger
}

func (k Kafka) settings(own ...func(*sarama.Config)) *sarama.Config {
	s := sarama.NewConfig()
	lossless.Configure(s)
	s.Producer.Retry.Max = 10
	for _, configure := range own {
		configure(s)
	}
	if k.Configure != nil {
		k.Configure(s)
	}
	return s
}

func (k Kafka) logger() watermill.LoggerAdapter {
	return watermill.NewSlogLoggerWithLevelMapping(cmp.Or(k.Logger, slog.Default()), map[slog.Level]slog.Level{slog.LevelInfo: slog.LevelDebug})
}

// Publisher connects a publisher, for Config.Publisher or for ordinary messages.
func (k Kafka) Publisher() (message.Publisher, error) {
	publisher, err := wmkafka.NewPublisher(wmkafka.PublisherConfig{
		Brokers: k.Brokers, Marshaler: Marshaler{}, OverwriteSaramaConfig: k.settings(),
	}, k.logger())
	if err != nil {
		return nil, err
	}
	return publisher, nil
}

// Subscriber returns a subscriber in a consumer group.
func (k Kafka) Subscriber(group string) (message.Subscriber, error) {
	subscriber, err := wmkafka.NewSubscriber(wmkafka.SubscriberConfig{
		Brokers: k.Brokers, Unmarshaler: Marshaler{}, ConsumerGroup: group, OverwriteSaramaConfig: k.settings(),
	}, k.logger())
	if err != nil {
		return nil, err
	}
	return subscriber, nil
}
