package relay

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// Metrics count what this process has relayed, under the names that melp's dashboards know.
type Metrics struct {
	sends, receives         *prometheus.CounterVec
	sendSizes, receiveSizes *prometheus.SummaryVec
	receiveTimes            *prometheus.HistogramVec
}

// NewMetrics starts them at nothing.
func NewMetrics() *Metrics {
	byPartition, byStatus := []string{"topic", "partition"}, []string{"topic", "partition", "status"}
	return &Metrics{
		sends:        prometheus.NewCounterVec(prometheus.CounterOpts{Name: "melp_send_total", Help: "Records that the broker took."}, byPartition),
		sendSizes:    prometheus.NewSummaryVec(prometheus.SummaryOpts{Name: "melp_send_size_bytes", Help: "The sizes of their values."}, byPartition),
		receives:     prometheus.NewCounterVec(prometheus.CounterOpts{Name: "melp_receive_total", Help: "Deliveries to a callback, each with its retries."}, byStatus),
		receiveSizes: prometheus.NewSummaryVec(prometheus.SummaryOpts{Name: "melp_receive_size_bytes", Help: "The sizes of their values."}, byStatus),
		receiveTimes: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "melp_receive_duration_seconds", Help: "How long they took.", Buckets: []float64{0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10},
		}, byStatus),
	}
}

// Collectors are for a registry.
func (m *Metrics) Collectors() []prometheus.Collector {
	return []prometheus.Collector{m.sends, m.sendSizes, m.receives, m.receiveSizes, m.receiveTimes}
}

func (m *Metrics) sent(topic string, partition int32, bytes int) {
	number := strconv.Itoa(int(partition))
	m.sends.WithLabelValues(topic, number).Inc()
	m.sendSizes.WithLabelValues(topic, number).Observe(float64(bytes))
}

func (m *Metrics) received(topic string, partition int32, bytes int, took time.Duration, err error) {
	number, status := strconv.Itoa(int(partition)), "ok"
	if err != nil {
		status = "fail"
	}
	m.receives.WithLabelValues(topic, number, status).Inc()
	m.receiveSizes.WithLabelValues(topic, number, status).Observe(float64(bytes))
	m.receiveTimes.WithLabelValues(topic, number, status).Observe(took.Seconds())
}
