package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/redrive/redrive/functions/consumer"
	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/internal/glob"
	"github.com/redrive/redrive/internal/logs"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/queue/kafka"
	"github.com/redrive/redrive/internal/relay"
	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/router"
)

// NewRelay builds a config's producers and consumers alone, with no store. It does no I/O.
func NewRelay(cfg *config.Config, log *slog.Logger) (*App, error) {
	a := &App{Functions: api.Functions{Log: logs.Throttle(log), Checks: map[string]func(context.Context) error{}}}
	err := a.connectKafka(cfg, Options{})
	if err == nil {
		// Those checks are intake's. The relay adds its own for the endpoints that it uses.
		clear(a.Checks)
		_, err = a.buildRelay(cfg, map[string]queue.Target{}, true)
	}
	if err == nil && len(cfg.Producers.Kafka)+len(cfg.Consumers.Kafka) == 0 {
		err = errors.New("the file has no producers and no consumers")
	}
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// buildRelay adds a target for each consumer that makes dead letters, and returns the routes that lead to those.
func (a *App) buildRelay(cfg *config.Config, targets map[string]queue.Target, consumes bool) (routes []retry.Route, err error) {
	if cfg.APIVersion != "" && cfg.APIVersion != config.RelayVersion {
		return nil, fmt.Errorf("apiVersion %q is not %s", cfg.APIVersion, config.RelayVersion)
	}
	a.Relay = &relay.Relay{Producers: map[string]*relay.Producer{}, Metrics: relay.NewMetrics()}
	var errs []error
	for i, p := range cfg.Producers.Kafka {
		if p.Disabled {
			continue
		}
		if err := a.addProducer(&p); err != nil {
			errs = append(errs, fmt.Errorf("producer %d (%s): %w", i+1, p.ID, err))
		}
	}
	ids := map[string]bool{}
	for i, c := range cfg.Consumers.Kafka {
		// One that is disabled still takes the replays of its dead letters.
		if _, makesDeadLetters := config.Redelivery(&c); c.Disabled && !makesDeadLetters {
			continue
		}
		route, err := a.addConsumer(cfg, &c, targets, consumes && !c.Disabled)
		if c.ID == "" || ids[c.ID] {
			err = errors.Join(errors.New(`it needs an "id" of its own`), err)
		}
		ids[c.ID], routes = true, append(routes, route...)
		if err != nil {
			errs = append(errs, fmt.Errorf("consumer %d (%s): %w", i+1, c.ID, err))
		}
	}
	return routes, errors.Join(errs...)
}

// cluster takes no name for the only one.
func (a *App) cluster(name string) (string, *kafka.Endpoint, error) {
	names := slices.Sorted(maps.Keys(a.Clusters))
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	cluster := a.Clusters[name]
	if cluster == nil {
		return "", nil, fmt.Errorf("there is no Kafka endpoint %q; the config has %s", name, cmp.Or(strings.Join(names, ", "), "none"))
	}
	if check := kafkaCheck(name); a.Checks[check] == nil {
		a.Checks[check] = cluster.Ping
	}
	return name, cluster, nil
}

func (a *App) addProducer(p *config.Producer) error {
	_, cluster, clusterErr := a.cluster(p.Endpoint)
	gate, gateErr := config.NewGate(p.Auth)
	partitioner, partitionerErr := config.ParsePartitioner(p.Partitioner)
	if err := errors.Join(clusterErr, gateErr, partitionerErr, config.CheckTopics(p.Topic)); err != nil {
		return err
	}
	if p.ID == "" || strings.Contains(p.ID, "/") || a.Relay.Producers[p.ID] != nil {
		return errors.New(`it needs an "id" of its own, with no slash`)
	}
	a.Relay.Producers[p.ID] = &relay.Producer{Topic: p.Topic, To: cluster.NewProducer(p.Topic, cmp.Or(partitioner, queue.FNV1a)), Gate: gate, Metrics: a.Relay.Metrics}
	return nil
}

func (a *App) addConsumer(cfg *config.Config, c *config.Consumer, targets map[string]queue.Target, consumes bool) (routes []retry.Route, err error) {
	endpoint, cluster, clusterErr := a.cluster(c.Endpoint)
	callback, timeout, callbackErr := config.NewRecordsCallback(&c.Callback)
	if callbackErr != nil {
		callbackErr = fmt.Errorf("callback: %w", callbackErr)
	}
	if err := errors.Join(clusterErr, callbackErr, config.CheckConsumer(c)); err != nil {
		return nil, err
	}
	built := &relay.Consumer{ID: c.ID, Topics: c.Topics, Callback: callback, Metrics: a.Relay.Metrics, Log: a.Log.With("consumer", c.ID)}
	built.ReconnectDelay, built.ReconnectJitter = config.Reconnect(cfg)
	followings := []kafka.Following{{Group: c.Group, Topics: c.Topics, FromOldest: c.Start == "oldest", Concurrency: max(1, int(c.Concurrency))}}

	if backoff, makesDeadLetters := config.Redelivery(c); makesDeadLetters {
		if built.DeadLetters, err = newDeadLetters(cluster, c, backoff, built.Log); err != nil {
			return nil, fmt.Errorf("deadLetter: %w", err)
		}
		if backoff != nil {
			followings = append(followings, redeliveriesOf(followings[0]))
		}
		name := "consumer:" + c.ID
		targets[name] = relay.Replays(callback, timeout)
		routes = []retry.Route{{Endpoint: glob.New(endpoint), Topic: glob.New(c.Topics...), Service: glob.New(c.Group), To: retry.Destination{Endpoint: name}}}
	}
	if !consumes {
		return routes, nil
	}
	for _, following := range followings {
		follower := cluster.Follow(following)
		built.Subscribers, a.Checks[fmt.Sprintf("consumer %s (group %s)", c.ID, following.Group)] = append(built.Subscribers, follower), follower.Health
	}
	a.Relay.Consumers = append(a.Relay.Consumers, built)
	return routes, nil
}

func newDeadLetters(cluster *kafka.Endpoint, c *config.Consumer, redelivery *consumer.Backoff, log *slog.Logger) (*consumer.Consumer, error) {
	models := map[string]string{}
	for _, topic := range c.Topics {
		models[consumer.DeadLetterTopic(topic)], models[consumer.RetryTopic(topic)] = topic, topic
	}
	// The relay has made its own attempts by the time that this hears of a failure.
	return consumer.New(consumer.Config{Group: c.Group, Publisher: cluster.NewCompanionPublisher(models), Retry: &consumer.Backoff{}, Redelivery: redelivery, Logger: log})
}

func redeliveriesOf(main kafka.Following) kafka.Following {
	redeliveries := kafka.Following{Group: consumer.RetryGroup(main.Group), FromOldest: true, Concurrency: main.Concurrency, MayBeMissing: true}
	for _, topic := range main.Topics {
		redeliveries.Topics = append(redeliveries.Topics, consumer.RetryTopic(topic))
	}
	return redeliveries
}

// AddConsumers makes a router run the relay's consumers.
func (a *App) AddConsumers(shared *router.Router) {
	for _, c := range a.Relay.Consumers {
		for i, subscriber := range c.Subscribers {
			shared.AddRelay(fmt.Sprintf("relay/%s/%d", c.ID, i), subscriber, c.Handle)
		}
	}
}
