//go:build real

package faults_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/tests/servers"
)

// A letter's lease lasts 75 seconds, and the machine is busy.
const patience = 4 * time.Minute

// holdsInTime waits for a condition.
func holdsInTime(holds func() bool) bool {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if holds() {
			return true
		}
	}
	return false
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	require.True(t, holdsInTime(holds), "waited too long for %s", what)
}

// kafka is the cluster that all worlds share.
type kafka struct {
	brokers []*servers.Broker
	admin   *kadm.Client
	// disturbing is held by the one world that may have a broker down.
	disturbing sync.Mutex
	windows    windows
}

func startKafka(t *testing.T, lanes int) *kafka {
	k := &kafka{brokers: servers.StartKafkaCluster(t, lanes)}
	k.admin = kadm.NewClient(k.connect(t))
	return k
}

func (k *kafka) connect(t *testing.T, options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(k.brokers[0].Address, k.brokers[1].Address, k.brokers[2].Address), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.MetadataMinAge(100 * time.Millisecond), kgo.FetchMaxWait(time.Second), kgo.ProducerBatchCompression(kgo.Lz4Compression()), kgo.UnknownTopicRetries(-1),
	}, options...)...)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

func soon(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	t.Cleanup(cancel)
	return ctx
}

func (k *kafka) create(t *testing.T, topic string, partitions int32, settings map[string]*string) {
	await(t, "the topic "+topic, func() bool {
		_, err := k.admin.CreateTopic(soon(t), partitions, 3, settings, topic)
		return err == nil || errors.Is(err, kerr.TopicAlreadyExists)
	})
}

// isInSync reports whether every partition has a leader and all of its replicas.
func (k *kafka) isInSync(t *testing.T) bool {
	topics, err := k.admin.ListTopicsWithInternal(soon(t))
	isWhole := err == nil && len(topics) > 0
	topics.EachPartition(func(p kadm.PartitionDetail) { isWhole = isWhole && p.Leader >= 0 && len(p.ISR) == len(k.brokers) })
	return isWhole
}

// bounceLeader kills the leader of a topic's first partition, and starts it again once it has left the in-sync replicas.
func (k *kafka) bounceLeader(t *testing.T, topic string, meanwhile func()) {
	partition := func() kadm.PartitionDetail {
		topics, _ := k.admin.ListTopics(soon(t), topic)
		return topics[topic].Partitions[0]
	}
	var leader int32
	await(t, "a leader", func() bool {
		leader = partition().Leader
		return leader > 0
	})
	window := k.windows.open("a broker was killed")
	k.brokers[leader-1].Kill()
	await(t, "another leader", func() bool {
		p := partition()
		return p.Leader > 0 && !slices.Contains(p.ISR, leader)
	})
	meanwhile()
	require.NoError(t, k.brokers[leader-1].Start())
	await(t, "the broker to be back", func() bool { return k.isInSync(t) })
	k.windows.close(window)
}

// window is a time in which a fault may have made Redrive send something twice.
type window struct {
	name     string
	from, to time.Time
}

type windows struct {
	mu  sync.Mutex
	all []*window
}

// What was sent just before a fault may still have been waiting for its confirmation.
const inFlightFor = 3 * time.Second

func (w *windows) open(name string) *window {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.all = append(w.all, &window{name: name, from: time.Now().Add(-inFlightFor)})
	return w.all[len(w.all)-1]
}

func (w *windows) close(one *window) {
	w.mu.Lock()
	defer w.mu.Unlock()
	one.to = time.Now()
}

// around returns the faults that were under way at a time.
func (w *windows) around(at time.Time) (open []*window) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, one := range w.all {
		if at.After(one.from) && (one.to.IsZero() || at.Before(one.to)) {
			open = append(open, one)
		}
	}
	return open
}
