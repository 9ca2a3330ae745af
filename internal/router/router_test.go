package router_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/router"
)

// world is a source of one batch, its receiver and its poison topic.
type world struct {
	values      []string
	outageUntil time.Time
	poisonErr   error

	acked                      bool
	stored, raw, counted, sent []string
	log                        strings.Builder
}

func value(d queue.Delivery) string { return string(d.Record.Value) }

func (w *world) Receive(_ context.Context, batch queue.Batch) error {
	if slices.ContainsFunc(batch.Deliveries, func(d queue.Delivery) bool { return strings.HasPrefix(value(d), "bad") }) {
		panic("card 4111")
	}
	if time.Now().Before(w.outageUntil) {
		return errors.New("the store is down")
	}
	for _, d := range batch.Deliveries {
		w.stored = append(w.stored, value(d))
	}
	return nil
}

func (w *world) Poisoned(_ context.Context, d queue.Delivery) error {
	w.counted = append(w.counted, value(d))
	return nil
}

func (w *world) StoreRaw(_ context.Context, d queue.Delivery, reason string) error {
	w.raw = append(w.raw, value(d)+": "+reason)
	return nil
}

func (w *world) Publish(_ string, messages ...*message.Message) error {
	if w.poisonErr == nil {
		w.sent = append(w.sent, value(queue.BatchOf(messages[0]).Deliveries[0]))
	}
	return w.poisonErr
}

func (w *world) Subscribe(ctx context.Context, _ string) (<-chan *message.Message, error) {
	var batch queue.Batch
	for _, v := range w.values {
		batch.Deliveries = append(batch.Deliveries, queue.Delivery{Record: letter.Record{Value: []byte(v)}})
	}
	out := make(chan *message.Message)
	go func() {
		defer close(out)
		msg := queue.NewMessage(ctx, batch)
		out <- msg
		select {
		case <-msg.Acked():
			w.acked = true
		case <-msg.Nacked():
		}
	}()
	return out, nil
}

func (*world) Close() error { return nil }

// run gives the router an hour of a fake clock.
func (w *world) run(t *testing.T, outage time.Duration, poison message.Publisher) {
	synctest.Test(t, func(t *testing.T) {
		w.outageUntil = time.Now().Add(outage)
		r, err := router.New(slog.New(slog.NewTextHandler(&w.log, nil)))
		require.NoError(t, err)
		require.NoError(t, r.AddQueue("ingest", w, w, poison))
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		require.NoError(t, r.Run(ctx))
	})
}

func TestOnlyTheRecordsAtFaultArePoisoned(t *testing.T) {
	w := &world{values: []string{"1", "2", "bad a", "3", "4", "5", "bad b"}}
	w.run(t, time.Minute, w)
	assert.True(t, w.acked)
	assert.Equal(t, []string{"1", "2", "3", "4", "5"}, w.stored)
	assert.Equal(t, []string{"bad a", "bad b"}, w.sent)
	assert.Equal(t, w.sent, w.counted)
	assert.Empty(t, w.raw)
	assert.Contains(t, w.log.String(), "a handler panicked")
	assert.NotContains(t, w.log.String(), "4111")
}

func TestAnOutageIsWaitedOutUnacknowledged(t *testing.T) {
	short := &world{values: []string{"1"}}
	short.run(t, 50*time.Minute, short)
	assert.True(t, short.acked)
	assert.Equal(t, []string{"1"}, short.stored)

	long := &world{values: []string{"1"}}
	long.run(t, 2*time.Hour, long)
	assert.False(t, long.acked)
	assert.Empty(t, slices.Concat(short.sent, long.sent, long.raw, long.counted))
}

func TestWithoutAPoisonTopicTheRecordIsStoredRaw(t *testing.T) {
	refused, absent := &world{values: []string{"bad"}, poisonErr: errors.New("denied")}, &world{values: []string{"bad"}}
	refused.run(t, 0, refused)
	absent.run(t, 0, nil)
	for _, w := range []*world{refused, absent} {
		assert.True(t, w.acked)
		assert.Equal(t, []string{"bad: permanent fault: Redrive panicked with a value of type string"}, w.raw)
	}
}

// frozen is a subscriber whose broker hangs.
type frozen struct {
	out chan *message.Message
}

func (f frozen) Subscribe(context.Context, string) (<-chan *message.Message, error) {
	return f.out, nil
}

func (frozen) Close() error { return nil }

func TestAShutdownDoesNotWaitForEverForASource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, err := router.New(slog.New(slog.DiscardHandler))
		require.NoError(t, err)
		source := frozen{make(chan *message.Message)}
		defer close(source.out)
		require.NoError(t, r.AddQueue("ingest", source, &world{}, nil))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		require.NoError(t, r.Run(ctx))
		assert.Less(t, time.Since(start), 25*time.Second)
	})
}

func TestTicksGoOnAfterAFailureAndAPanic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, err := router.New(slog.New(slog.DiscardHandler))
		require.NoError(t, err)
		passes := 0
		r.AddTick("pass", router.NewTicker(router.Schedule{Every: time.Minute}), func(context.Context) error {
			if passes++; passes == 1 {
				panic("once")
			}
			return errors.New("always")
		})
		ctx, cancel := context.WithTimeout(t.Context(), 150*time.Second)
		defer cancel()
		require.NoError(t, r.Run(ctx))
		assert.Equal(t, 3, passes)
	})
}
