package store

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/tests/workload"
)

type roomyDriver struct {
	Driver
	room int64
}

func (d *roomyDriver) Room(context.Context, int) (int64, error) { return d.room, nil }

func TestAFullStoreStaysFullUntilThereIsRealRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		driver := &roomyDriver{room: 10 << 20}
		gauge := &roomGauge{driver: driver}
		require.ErrorIs(t, gauge.take(t.Context(), 11<<20), ErrFull)
		require.NoError(t, gauge.take(t.Context(), 1), "one large letter does not stop the small ones")

		driver.room = fullBelow - 1
		time.Sleep(2 * roomKeptFor)
		require.ErrorIs(t, gauge.take(t.Context(), 1), ErrFull)
		driver.room = freeAbove - 1
		require.ErrorIs(t, gauge.take(t.Context(), 1), ErrFull)
		driver.room = freeAbove
		require.NoError(t, gauge.take(t.Context(), 1))
	})
}

func TestTracesThatDifferInTheirMessagesShareTheirFrames(t *testing.T) {
	var letters []*letter.Letter
	for n := range 200 {
		stack := workload.StandardFailure(n).Stack
		letters = append(letters, letter.New(&letter.Arrival{
			Failure: letter.Failure{Stack: stack}, Record: letter.Record{Headers: []letter.Header{{Name: "trace", Value: []byte(stack)}}},
		}))
	}
	packed, err := Pack(letters)
	require.NoError(t, err)
	var effects Effects
	for _, e := range packed.entries {
		assert.Less(t, len(e.body), 300)
		effects.useFrames(e.frames)
	}
	assert.Len(t, effects.Puts[framesTable], workload.Causes)
}
