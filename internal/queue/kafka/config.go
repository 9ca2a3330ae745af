// Package kafka reads dead letters from Kafka and sends replays to it, through sarama.
package kafka

import (
	"crypto/tls"
	"fmt"
	"math"
	"time"

	"github.com/IBM/sarama"
	"github.com/xdg-go/scram"

	"github.com/redrive/redrive/internal/queue/lossless"
)

func init() {
	// sarama's limit is global, and a record past it would block its partition for good.
	sarama.MaxResponseSize = math.MaxInt32
}

// LimitBatches bounds what one batch may unpack to. It holds for every user of sarama in the process.
func LimitBatches(mebibytes uint16) {
	sarama.MaxDecompressedBatchSize = int32(min(int64(mebibytes)<<20, math.MaxInt32-1)) //nolint:gosec // Just bounded.
}

// Config says how to reach one cluster, and what to do there.
type Config struct {
	Name    string
	Brokers []string
	// TLS is nil for plain text.
	TLS *tls.Config
	// SASL is nil when the broker asks for no password.
	SASL *SASL
	// Compression of replays is none, gzip, snappy, lz4 or zstd. Empty is none.
	Compression string

	// Group is the consumer group. Empty means redrive-<store id>.
	Group string
	// IsDelivered means that something else reads the records and brings them, as Lambda does.
	IsDelivered bool
	// DeliveredTopics are sources whatever their names.
	DeliveredTopics []string
	// Topics are the patterns to read. Empty means the usual names of dead-letter topics.
	Topics  []string
	Exclude []string
	// Destinations are the patterns that replays may go to. Empty means any.
	Destinations []string
	// OnChange, if set, is told when the topics or their partitions change. It must not block.
	OnChange func()
}

// SASL is a login. Mechanism is PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, or MSKIAM, which has no user.
type SASL struct {
	Mechanism string
	User      string
	Password  string
}

const requestTimeout = 10 * time.Second

// Sarama returns the settings that every Kafka connection of Redrive uses.
func (c *Config) Sarama() (*sarama.Config, error) {
	s := sarama.NewConfig()
	lossless.Configure(s)
	s.ClientID = "redrive"
	s.Net.DialTimeout = 5 * time.Second
	s.Net.ReadTimeout = 3 * requestTimeout
	s.Net.TLS.Enable, s.Net.TLS.Config = c.TLS != nil, c.TLS

	s.Metadata.AllowAutoTopicCreation = false
	s.Metadata.Full = false
	s.Metadata.Retry.Max = 1
	// Redrive asks when it needs to know, so nothing has to run in the background.
	s.Metadata.RefreshFrequency = 0

	s.Producer.Timeout = requestTimeout
	if c.Compression != "" {
		if err := s.Producer.Compression.UnmarshalText([]byte(c.Compression)); err != nil {
			return nil, fmt.Errorf("compression %q is not one of none, gzip, snappy, lz4 and zstd", c.Compression)
		}
	}

	s.Consumer.Group.Heartbeat.Interval = time.Second
	s.Consumer.Group.Rebalance.Timeout = 2 * requestTimeout
	s.Consumer.Group.Rebalance.Retry.Backoff = 250 * time.Millisecond
	// Dead-letter topics often have one partition, and the default would give all of those to one process.
	s.Consumer.Group.Rebalance.GroupStrategies = []sarama.BalanceStrategy{sarama.NewBalanceStrategyRoundRobin()}

	if c.SASL != nil {
		login := &s.Net.SASL
		login.Enable, login.User, login.Password = true, c.SASL.User, c.SASL.Password
		login.Mechanism = sarama.SASLMechanism(c.SASL.Mechanism)
		switch login.Mechanism {
		case sarama.SASLTypePlaintext:
		case sarama.SASLTypeSCRAMSHA256:
			login.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &scramClient{hash: scram.SHA256} }
		case sarama.SASLTypeSCRAMSHA512:
			login.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &scramClient{hash: scram.SHA512} }
		case MSKIAM:
			login.Mechanism, login.TokenProvider = sarama.SASLTypeOAuth, mskTokens{regionOf(c.Brokers)}
		default:
			return nil, fmt.Errorf("mechanism %q is not one of PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 and AWS_MSK_IAM", c.SASL.Mechanism)
		}
	}
	return s, s.Validate()
}

type scramClient struct {
	*scram.ClientConversation
	hash scram.HashGeneratorFcn
}

func (c *scramClient) Begin(user, password, authzID string) error {
	// Kafka does not normalise names and passwords, so neither may we.
	client, err := c.hash.NewClientUnprepped(user, password, authzID)
	if err != nil {
		return err
	}
	c.ClientConversation = client.NewConversation()
	return nil
}
