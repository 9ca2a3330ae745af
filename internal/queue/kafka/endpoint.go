package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"

	"github.com/redrive/redrive/internal/glob"
)

// Endpoint is one cluster. It is a queue.Target and a queue.Surveyor, and connects on first use.
type Endpoint struct {
	config Config
	log    *slog.Logger
	// client serves short requests. Subscribers have their own, since a long poll holds up its connection.
	client sarama.Client

	names        sourceNames
	destinations glob.Set
	catalog      catalog
	// groupDenied is set while the broker refuses the consumer group, which no request but a join shows.
	groupDenied atomic.Pointer[error]
}

// NewEndpoint checks the config.
func NewEndpoint(config Config, log *slog.Logger) (*Endpoint, error) {
	settings, err := config.Sarama()
	if err != nil {
		return nil, err
	}
	client, err := sarama.NewClient(config.Brokers, settings)
	if err != nil {
		return nil, err
	}
	return &Endpoint{
		config:       config,
		log:          log.With("endpoint", config.Name),
		client:       client,
		names:        newSourceNames(config.Topics, config.Exclude).with(config.DeliveredTopics),
		destinations: glob.New(config.Destinations...),
	}, nil
}

// Close ends the endpoint's connections. It does not wait long for a broker that hangs.
func (e *Endpoint) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if _, err := await(ctx, func() (any, error) { return nil, e.client.Close() }); ctx.Err() == nil {
		return err
	}
	return nil
}

// HasBroker reports whether a host is among the configured ones, whatever the port.
func (e *Endpoint) HasBroker(address string) bool {
	host := func(address string) string {
		return strings.ToLower(address[:max(0, strings.LastIndexByte(address, ':'))])
	}
	return slices.ContainsFunc(e.config.Brokers, func(own string) bool { return host(own) == host(address) })
}

// Ping returns why no broker answers, if none does.
func (e *Endpoint) Ping(ctx context.Context) error {
	_, err := await(ctx, func() (*sarama.MetadataResponse, error) { return e.metadata([]string{PoisonTopic}) })
	return err
}

// metadata takes nil for every topic, and creates none.
func (e *Endpoint) metadata(topics []string) (*sarama.MetadataResponse, error) {
	return askAny(e, func(broker *sarama.Broker) (*sarama.MetadataResponse, error) {
		return broker.GetMetadata(sarama.NewMetadataRequest(e.client.Config().Version, topics))
	})
}

// askAny sends a request that any broker can answer, and turns to another if the first fails.
func askAny[T any](e *Endpoint, request func(*sarama.Broker) (T, error)) (reply T, err error) {
	if broker := e.client.LeastLoadedBroker(); broker != nil {
		if reply, err = ask(broker, request); err == nil {
			return reply, nil
		}
	}
	// A refresh tries every known address, and forgets the brokers that do not answer.
	err = e.client.RefreshMetadata()
	broker := e.client.LeastLoadedBroker()
	if broker != nil && !errors.Is(err, sarama.ErrOutOfBrokers) && !errors.Is(err, sarama.ErrSASLAuthenticationFailed) {
		if reply, err = ask(broker, request); err == nil {
			return reply, nil
		}
	}
	return reply, e.unreachable(err)
}

// ask closes the connection after a failure: sarama keeps one that timed out, though it is of no more use.
func ask[T any](broker *sarama.Broker, request func(*sarama.Broker) (T, error)) (T, error) {
	reply, err := request(broker)
	if err != nil {
		_ = broker.Close()
	}
	return reply, err
}

func (e *Endpoint) unreachable(err error) error {
	hint := ""
	if err != nil && strings.Contains(err.Error(), "EOF") {
		hint = "; a broker that hangs up may expect TLS or SASL"
	}
	return fmt.Errorf("cannot use Kafka at %s: %w%s", strings.Join(e.config.Brokers, ","), err, hint)
}

// await gives up on work when ctx ends. sarama takes no context, so the work runs on to its own timeout.
func await[T any](ctx context.Context, work func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := work()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		var none T
		return none, fmt.Errorf("no answer from Kafka in time: %w", ctx.Err())
	}
}

// codeError turns the code for success into nil.
func codeError(code sarama.KError) error {
	if code == sarama.ErrNoError { //nolint:errorlint // A code, not a wrapped error.
		return nil
	}
	return code
}
