package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/redrive/redrive/internal/auth"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/list"
)

const scrapeTimeout = 5 * time.Second

func (a *API) addMetrics(role auth.Role, own ...prometheus.Collector) {
	registry := prometheus.NewRegistry()
	if registry.MustRegister(own...); a.Relay != nil {
		registry.MustRegister(a.Relay.Metrics.Collectors()...)
	}
	exposition := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})

	register(a, role, huma.Operation{
		OperationID: "getMetrics", Method: http.MethodGet, Path: "/metrics", Tags: []string{operationsTag},
		Summary: "Prometheus metrics", Description: "The relay's counts are this process's. The others are the store's, so every process reports the same.",
		Responses: map[string]*huma.Response{"200": {
			Description: "OK", Content: map[string]*huma.MediaType{"text/plain": {Schema: &huma.Schema{Type: huma.TypeString}}},
		}},
	}, func(context.Context, *struct{}) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			r, w := humago.Unwrap(ctx)
			exposition.ServeHTTP(w, r)
		}}, nil
	})
}

// storeCollector reads the store at each scrape, so that counters survive restarts.
type storeCollector struct {
	api *API
}

// Describe sends nothing, because the series depend on what is stored.
func (storeCollector) Describe(chan<- *prometheus.Desc) {}

func (c storeCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	_, _, unusable := c.api.List.Store.Identify(ctx)
	stats, err := c.api.List.Stats(ctx)
	samples(out).gauge("redrive_store_up", "Whether the store can be read and written.", oneIf(err == nil && unusable == nil), nil)
	if err == nil {
		samples(out).addStats(stats)
		samples(out).addTopicStats(stats)
	}
}

type samples chan<- prometheus.Metric

func (s samples) addStats(stats list.Stats) {
	for _, state := range letter.States {
		s.gauge("redrive_letters", "Letters in each state.", stats.ByState[state], prometheus.Labels{"state": string(state)})
	}
	for _, kind := range letter.EventKinds {
		s.counter("redrive_events_total", "Entries in the histories of letters.", stats.Events[kind], prometheus.Labels{"event": string(kind)})
	}
	for topic, open := range stats.OpenBySource {
		s.gauge("redrive_source_open_letters", "Open letters from each dead-letter topic.", open, prometheus.Labels{"topic": topic})
	}
	s.counter("redrive_poisoned_total", "Records that Redrive itself could not handle.", stats.Poisoned, nil)
	s.gauge("redrive_store_full", "Whether intake has stopped for want of room.", oneIf(stats.StoreFull), nil)
	s.gauge("redrive_survey_timestamp_seconds", "When the endpoints and sources were last measured.", stats.SurveyedAt.Time().Unix(), nil)

	for _, endpoint := range stats.Endpoints {
		s.gauge("redrive_endpoint_up", "Whether the endpoint answered.", oneIf(endpoint.Error == ""), prometheus.Labels{"endpoint": endpoint.Name})
		for _, source := range endpoint.Sources {
			labels := prometheus.Labels{"endpoint": endpoint.Name, "topic": source.Topic}
			s.gauge("redrive_source_up", "Whether the dead-letter topic can be read.", oneIf(source.Problem+endpoint.Error == ""), labels)
			s.gauge("redrive_source_lag", "Offsets that are still to be read.", source.Lag, labels)
			s.counter("redrive_source_expired_total", "Offsets that the broker deleted before they were read.", source.Expired, labels)
		}
	}
}

// addTopicStats has the names that dashboards for /api/dlq know.
func (s samples) addTopicStats(stats list.Stats) {
	events := stats.Events
	s.counter("kafka_dlq_messages_total", "Dead letters received.", events[letter.EventFailed]+events[letter.EventReturned], nil)
	s.counter("kafka_dlq_reprocessed_total", "Replays that arrived.", events[letter.EventReplayed], nil)
	s.counter("kafka_dlq_reprocess_failed_total", "Replays that could not be sent.", events[letter.EventReplayFailed], nil)
	for topic, t := range topicStatsOf(stats) {
		s.gauge("kafka_dlq_messages_count", "Open letters from each dead-letter topic.", t.MessageCount, prometheus.Labels{"topic": topic})
	}
}

func (s samples) gauge(name, help string, value int64, labels prometheus.Labels) {
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, float64(value))
}

func (s samples) counter(name, help string, value int64, labels prometheus.Labels) {
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.CounterValue, float64(value))
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}
