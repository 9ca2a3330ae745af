//go:build real

package faults_test

import (
	"context"
	"errors"
	"syscall"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/tests/servers"
)

func bounceLeader(w *world) {
	w.kafka.disturbing.Lock()
	defer w.kafka.disturbing.Unlock()
	w.kafka.bounceLeader(w.t, []string{w.dlt, w.prefix + orders}[w.random.IntN(2)], func() {})
}

// shrinkTheISR makes the destination need all three brokers, and takes one away.
func shrinkTheISR(w *world) {
	w.kafka.disturbing.Lock()
	defer w.kafka.disturbing.Unlock()
	need := func(replicas string) {
		await(w.t, "the topic's setting", func() bool {
			altered, err := w.kafka.admin.AlterTopicConfigs(soon(w.t), []kadm.AlterConfig{{Name: "min.insync.replicas", Value: &replicas}}, w.prefix+orders)
			return err == nil && altered[0].Err == nil
		})
	}
	need("3")
	w.kafka.bounceLeader(w.t, w.prefix+orders, func() {
		probe := w.kafka.connect(w.t, kgo.DisableIdempotentWrite(), kgo.RecordRetries(0))
		defer probe.Close()
		await(w.t, "the topic to refuse a record", func() bool {
			return errors.Is(probe.ProduceSync(soon(w.t), &kgo.Record{Topic: w.prefix + orders}).FirstErr(), kerr.NotEnoughReplicas)
		})
	})
	need("2")
}

func rewindOffsets(w *world) {
	w.signalAll(syscall.SIGTERM)
	await(w.t, "the offsets to go back", func() bool {
		commits, err := w.kafka.admin.FetchOffsets(soon(w.t), w.prefix+"redrive")
		earlier := kadm.Offsets{}
		for _, commit := range commits[w.dlt] {
			earlier.AddOffset(w.dlt, commit.Partition, max(0, commit.At-1000), -1)
		}
		return err == nil && len(earlier) > 0 && w.kafka.admin.CommitAllOffsets(soon(w.t), w.prefix+"redrive", earlier) == nil
	})
}

// recreateTopic has new records take the offsets of old ones.
func recreateTopic(w *world) {
	topic := w.prefix + "again.DLT"
	for range 2 {
		w.kafka.create(w.t, topic, 1, nil)
		producer := w.kafka.connect(w.t)
		var last int
		for range 5 {
			last = w.next(orders)
			r := w.deadLetter(message(last, orders), orders, last)
			r.Topic, r.Partition = topic, 0
			require.NoError(w.t, producer.ProduceSync(w.t.Context(), r).FirstErr())
			w.settle(last, acknowledged)
		}
		producer.Close()
		await(w.t, "the new topic to be read", func() bool { return len(w.get(last).deliveries) > 0 })
		await(w.t, "the topic to go", func() bool {
			_, _ = w.kafka.admin.DeleteTopic(soon(w.t), topic)
			topics, err := w.kafka.admin.ListTopics(soon(w.t))
			return err == nil && !topics.Has(topic)
		})
	}
}

func abortTransaction(w *world) {
	ctx, producer := w.t.Context(), w.kafka.connect(w.t, kgo.TransactionalID(servers.UniqueName()))
	defer producer.Close()
	for _, end := range []outcome{aborted, acknowledged, aborted} {
		await(w.t, "a transaction", func() bool { return producer.BeginTransaction() == nil })
		var numbers []int
		var records []*kgo.Record
		for range 50 {
			n := w.next(orders)
			numbers, records = append(numbers, n), append(records, w.deadLetter(message(n, orders), orders, n))
		}
		require.NoError(w.t, producer.ProduceSync(ctx, records...).FirstErr())
		require.NoError(w.t, producer.EndTransaction(ctx, end == acknowledged))
		for _, n := range numbers {
			w.settle(n, end)
		}
	}
}

// failIneligible has jobs meet more than a page of letters whose topic is missing, and one that is too large for its own.
func failIneligible(w *world) {
	for range 1100 {
		w.fail(missing)
	}
	w.fail(small)
	w.awaitFlow()
	ctx, cancel := context.WithTimeout(w.t.Context(), patience)
	defer cancel()
	for _, origin := range []string{missing, small} {
		job := w.runJob(ctx, origin)
		assert.Equal(w.t, []any{"done", int64(0)}, []any{job.State, job.Done}, origin)
		assert.Positive(w.t, job.Failed, origin)
	}
	topics, _ := w.kafka.admin.ListTopics(soon(w.t))
	assert.False(w.t, topics.Has(w.prefix+missing))
}
