//go:build real

// Package interop_test checks Redrive against consumers that run on the real frameworks.
package interop_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/IBM/sarama"
	wmkafka "github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/tests/rig"
)

// received is a record as the consumer's own code got it.
type received struct {
	Topic      string
	Partition  int32
	Key, Value []byte
	Headers    []header
	Failed     bool
}

type header struct {
	Name  string
	Value []byte
}

// consumer reads a topic, and fails on every record while its broken file exists.
type consumer struct {
	*rig.Kafka
	topic, deadLetters, service, brokenFile string

	mu       sync.Mutex
	received []received
}

func (c *consumer) add(r received) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.received = append(c.received, r)
}

func (c *consumer) awaitSuccess(t *testing.T) (r received) {
	rig.Eventually(t, "the consumer to succeed", func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		r = c.received[len(c.received)-1]
		return !r.Failed
	})
	return r
}

var buildJava = sync.OnceValue(func() error {
	if output, err := exec.Command("mvn", "-q", "-B", "-f", "java/pom.xml", "compile").CombinedOutput(); err != nil {
		return fmt.Errorf("build the Java consumers: %w: %s", err, output)
	}
	return nil
})

func (c *consumer) startJava(t *testing.T, kind string) {
	require.NoError(t, buildJava())
	java := exec.Command("java", "-XX:TieredStopAtLevel=1", "-cp", "java/target/classes:java/target/lib/*",
		"redrive.interop.Main", kind, c.Address, c.topic, c.service, c.brokenFile)
	java.Stderr = t.Output()
	stdin, err := java.StdinPipe()
	require.NoError(t, err)
	stdout, err := java.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, java.Start())

	var reading sync.WaitGroup
	reading.Go(func() {
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			if line, found := strings.CutPrefix(lines.Text(), "RECEIVED "); found {
				var r received
				assert.NoError(t, json.Unmarshal([]byte(line), &r))
				c.add(r)
			}
		}
	})
	t.Cleanup(func() {
		require.NoError(t, stdin.Close())
		reading.Wait()
		require.NoError(t, java.Wait())
	})
}

func (c *consumer) startWatermill(t *testing.T, _ string) {
	settings := wmkafka.DefaultSaramaSubscriberConfig()
	settings.Consumer.Offsets.Initial, settings.Version = sarama.OffsetOldest, sarama.DefaultVersion
	subscriber, err := wmkafka.NewSubscriber(wmkafka.SubscriberConfig{
		Brokers: []string{c.Address}, Unmarshaler: wmkafka.DefaultMarshaler{}, ConsumerGroup: c.service, OverwriteSaramaConfig: settings,
	}, nil)
	require.NoError(t, err)
	publisher, err := wmkafka.NewPublisher(wmkafka.PublisherConfig{Brokers: []string{c.Address}, Marshaler: wmkafka.DefaultMarshaler{}}, nil)
	require.NoError(t, err)
	poisonQueue, err := middleware.PoisonQueue(publisher, c.deadLetters)
	require.NoError(t, err)
	router, err := message.NewRouter(message.RouterConfig{}, nil)
	require.NoError(t, err)

	router.AddConsumerHandler(c.service, c.topic, subscriber, func(msg *message.Message) error {
		_, err := os.Stat(c.brokenFile)
		r := received{Topic: c.topic, Value: msg.Payload, Failed: err == nil, Headers: []header{{wmkafka.UUIDHeaderKey, []byte(msg.UUID)}}}
		for name, value := range msg.Metadata {
			r.Headers = append(r.Headers, header{name, []byte(value)})
		}
		slices.SortFunc(r.Headers, func(a, b header) int { return strings.Compare(a.Name, b.Name) })
		if c.add(r); r.Failed {
			return errors.New("Timeout order 0")
		}
		return nil
	}).AddMiddleware(poisonQueue)

	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, router.Run(t.Context())) })
	t.Cleanup(func() {
		running.Wait()
		require.NoError(t, publisher.Close())
	})
}

func TestRealFrameworks(t *testing.T) {
	everyKindOfHeader := []header{{"a", []byte("1")}, {"b", []byte{0xff, 0}}, {"a", []byte("3")}, {"null", nil}, {"empty", []byte{}}}

	for _, framework := range []struct {
		name, deadLetters string
		start             func(*consumer, *testing.T, string)
		namesService      bool
	}{
		{"spring", "TOPIC-dlt", (*consumer).startJava, true},
		{"spring-retry", "TOPIC-dlt", (*consumer).startJava, true},
		{"cloud-stream", "error.TOPIC.SERVICE", (*consumer).startJava, true},
		{"connect", "TOPIC-dlq", (*consumer).startJava, true},
		{"streams", "TOPIC-dlq", (*consumer).startJava, false},
		{"watermill", "TOPIC-dlq", (*consumer).startWatermill, true},
	} {
		t.Run(framework.name, func(t *testing.T) {
			k := rig.NewKafka(t)
			c := &consumer{Kafka: k, topic: k.Topic("orders", 3), service: k.Prefix + "billing", brokenFile: filepath.Join(t.TempDir(), "broken")}
			c.deadLetters = k.Create(strings.NewReplacer("TOPIC", c.topic, "SERVICE", c.service).Replace(framework.deadLetters), 3)
			require.NoError(t, os.WriteFile(c.brokenFile, nil, 0o600))

			sent := received{Topic: c.topic, Partition: 2, Key: []byte("order-1"), Value: []byte("\x00\xc8{}"), Headers: everyKindOfHeader}
			isWatermill := framework.name == "watermill"
			if isWatermill {
				// Its own dead-letter path loses the key, the coordinates, and the order, repeats and nulls of headers.
				sent.Partition, sent.Key, sent.Headers = 0, nil, []header{{wmkafka.UUIDHeaderKey, []byte("id-1")}, {"a", []byte("1")}}
			}
			record := &kgo.Record{Partition: sent.Partition, Key: sent.Key, Value: sent.Value}
			for _, h := range sent.Headers {
				record.Headers = append(record.Headers, kgo.RecordHeader{Key: h.Name, Value: h.Value})
			}
			k.Produce(c.topic, record)
			framework.start(c, t, framework.name)

			// Nothing is configured but to keep away from the topics of other tests.
			others, err := k.Admin.ListTopics(t.Context())
			require.NoError(t, err)
			config := k.Config()
			config.Topics, config.Exclude = nil, slices.DeleteFunc(others.Names(), func(name string) bool { return name == c.deadLetters })
			redrive := rig.Start(t, config)

			l := redrive.Await(1)[0]
			assert.Equal(t, []any{framework.name, c.topic, false}, []any{l.Format, l.Origin.Topic, l.Origin.Inferred})
			assert.Equal(t, map[bool]string{true: c.service}[framework.namesService], l.Origin.Service)
			if isWatermill {
				assert.Equal(t, "Timeout order 0", l.Failure.Cause)
			} else {
				assert.Regexp(t, `^java.net.SocketTimeoutException: Timeout order \d$`, l.Failure.Cause)
				assert.Equal(t, []any{int32(2), int64(0)}, []any{*l.Origin.Partition, *l.Origin.Offset})
			}

			redrive.Act("replay", l.ID, nil)
			again := redrive.AwaitEvents(l.ID, 3)
			assert.Equal(t, []string{"failed", "replayed", "returned"}, rig.Events(again))
			assert.Equal(t, []string{"open", l.Group}, []string{again.State, again.Group})

			require.NoError(t, os.Remove(c.brokenFile))
			redrive.Act("replay", l.ID, nil)
			got := c.awaitSuccess(t)
			last := len(got.Headers) - 1
			assert.Equal(t, "redrive-id", got.Headers[last].Name)
			got.Headers = got.Headers[:last]
			assert.Equal(t, sent, got)
			assert.Equal(t, "replayed", redrive.Await(1)[0].State)
		})
	}
}
