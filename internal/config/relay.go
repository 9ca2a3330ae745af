package config

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/redrive/redrive/functions/consumer"
	"github.com/redrive/redrive/internal/auth"
	"github.com/redrive/redrive/internal/queue/webhook"
)

// RelayVersion is the one apiVersion that a file may give.
const RelayVersion = "melp/v1alpha1"

// Producers take records over HTTP.
type Producers struct {
	Kafka []Producer `yaml:"kafka"`
}

// Consumers deliver records over HTTP.
type Consumers struct {
	Kafka []Consumer `yaml:"kafka"`
}

// Metrics says which of the runtime's metrics a relay that runs by itself has.
type Metrics struct {
	Go      bool `yaml:"go"`
	Process bool `yaml:"process"`
}

// Producer sends what is posted to /send/{id} to a topic.
type Producer struct {
	ID       string      `yaml:"id"`
	Endpoint string      `yaml:"endpoint"`
	Topic    string      `yaml:"topic"`
	Disabled bool        `yaml:"disabled"`
	Auth     Credentials `yaml:"auth"`
	// Partitioner is fnv1a if it is not set.
	Partitioner string `yaml:"partitioner"`
}

// Credentials say who may post to a producer, or what a consumer shows its callback.
type Credentials struct {
	Anon   bool              `yaml:"anon"`
	Bearer string            `yaml:"bearer"`
	Basic  map[string]string `yaml:"basic"`
	// Fail refuses everyone.
	Fail bool `yaml:"fail"`
}

// Consumer posts the records of some topics to a callback.
type Consumer struct {
	ID       string   `yaml:"id"`
	Endpoint string   `yaml:"endpoint"`
	Topics   List     `yaml:"topics"`
	Group    string   `yaml:"group"`
	Disabled bool     `yaml:"disabled"`
	Callback Callback `yaml:"callback"`
	// Start is where a new group starts: newest, if it is not set, or oldest.
	Start string `yaml:"start"`
	// Concurrency is how many records of a partition can be in flight: 1 if it is not set.
	Concurrency int64 `yaml:"concurrency"`
	// DeadLetter, if it is set, takes a record that has failed its retries, so that its partition moves on.
	DeadLetter *DeadLetter `yaml:"deadLetter"`
}

// Callback is where a consumer posts.
type Callback struct {
	URL     string            `yaml:"url"`
	Headers map[string]string `yaml:"headers"`
	Auth    Credentials       `yaml:"auth"`
	// Timeout is for each attempt: 30 seconds if it is not set.
	Timeout time.Duration `yaml:"timeout"`
}

// DeadLetter says how often a record comes again before it is a dead letter. In YAML it may be true or false alone.
type DeadLetter struct {
	// Redeliveries is 3 if it is not set, Delay 30 seconds, Multiplier 4 and MaxDelay an hour.
	Redeliveries *int64        `yaml:"redeliveries"`
	Delay        time.Duration `yaml:"delay"`
	Multiplier   float64       `yaml:"multiplier"`
	MaxDelay     time.Duration `yaml:"maxDelay"`

	isOff bool
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (d *DeadLetter) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		type fields DeadLetter
		return node.Decode((*fields)(d))
	}
	var isOn bool
	if node.Tag, node.Style = "", 0; node.Decode(&isOn) != nil {
		return fmt.Errorf("line %d: deadLetter must be true or false, or hold keys and values", node.Line)
	}
	d.isOff = !isOn
	return nil
}

// Redelivery returns whether a consumer makes dead letters, and how it redelivers first, if it does.
func Redelivery(c *Consumer) (backoff *consumer.Backoff, makesDeadLetters bool) {
	d := c.DeadLetter
	if d == nil || d.isOff {
		return nil, false
	}
	if retries := *cmp.Or(d.Redeliveries, new(int64(3))); retries != 0 {
		delay := cmp.Or(d.Delay, 30*time.Second)
		backoff = &consumer.Backoff{Retries: int(retries), Delay: delay, Multiplier: cmp.Or(d.Multiplier, 4), MaxDelay: cmp.Or(d.MaxDelay, max(delay, time.Hour))}
	}
	return backoff, true
}

// Reconnect returns how long a consumer waits before it delivers a failed record again, and by how much more at most.
func Reconnect(c *Config) (delay, jitter time.Duration) {
	delay = min(max(*cmp.Or(c.ReconnectDelay, new(10*time.Second)), time.Second), 2*time.Minute)
	return delay, min(max(*cmp.Or(c.ReconnectJitter, new(2*time.Second)), 0), delay)
}

// NewGate returns who may post to a producer.
func NewGate(c Credentials) (*auth.Gate, error) {
	gate, token := &auth.Gate{}, strings.TrimSpace(c.Bearer)
	if c.Fail {
		return gate, nil
	}
	if gate.Anyone = c.Anon; token != "" {
		gate.AllowBearer(token)
	} else if !c.Anon && len(c.Basic) == 0 {
		return nil, errors.New(`"auth" needs anon: true, a bearer that is not empty, basic, or fail: true`)
	}
	for user, password := range c.Basic {
		if user == "" || password == "" || strings.Contains(user, ":") {
			return nil, errors.New("auth.basic has an empty user or password, or a user with a colon")
		}
		gate.AllowBasic(user, password)
	}
	return gate, nil
}

// NewRecordsCallback returns a consumer's callback, and its timeout.
func NewRecordsCallback(c *Callback) (*webhook.Records, time.Duration, error) {
	headers, timeout := map[string]string{}, cmp.Or(c.Timeout, 30*time.Second)
	maps.Copy(headers, c.Headers)
	var logins []string
	for name, value := range headers {
		if strings.EqualFold(name, "Authorization") {
			logins = append(logins, value)
			delete(headers, name)
		}
	}
	if token := strings.TrimSpace(c.Auth.Bearer); token != "" {
		logins = append(logins, "Bearer "+token)
	}
	for user, password := range c.Auth.Basic {
		logins = append(logins, "Basic "+base64.StdEncoding.EncodeToString([]byte(user+":"+password)))
	}
	switch {
	case len(logins) > 1:
		return nil, 0, errors.New("it takes one login: a bearer, one basic user, or an Authorization header")
	case timeout < 0 || timeout > maxRelayTimeout:
		return nil, 0, fmt.Errorf("timeout may be at most %v", maxRelayTimeout)
	case len(logins) == 1:
		headers["Authorization"] = logins[0]
	}
	callback, err := webhook.NewRecords(c.URL, headers, timeout)
	return callback, timeout, err
}

const (
	maxRelayTimeout = time.Hour
	maxConcurrency  = 1024
)

// CheckConsumer checks what needs no endpoint.
func CheckConsumer(c *Consumer) error {
	switch {
	case c.Group == "" || len(c.Topics) == 0:
		return errors.New(`it needs "group" and "topics"`)
	case !slices.Contains([]string{"", "newest", "oldest"}, c.Start):
		return fmt.Errorf("start %q is neither newest nor oldest", c.Start)
	case c.Concurrency < 0 || c.Concurrency > maxConcurrency:
		return fmt.Errorf("concurrency must be from 1 to %d", maxConcurrency)
	}
	if backoff, _ := Redelivery(c); backoff != nil && slices.ContainsFunc(c.Topics, func(topic string) bool { return consumer.RetryTopic(topic) == topic }) {
		return errors.New("a topic that ends in -retry would be its own redelivery topic; set deadLetter.redeliveries to 0")
	}
	return CheckTopics(c.Topics...)
}
