package budget_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/budget"
)

func TestLargeRequestsTakeTurnsAndOrdinaryOnesDoNotWaitForThem(t *testing.T) {
	b := budget.New()
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	first, holder := b.Open(impatient)
	second, _ := b.Open(impatient)
	require.NoError(t, holder.HoldBody(first, 20<<20))
	require.NoError(t, budget.Hold(first, 1<<30), "one request can always have all of the room")
	require.ErrorIs(t, budget.Hold(second, budget.Ordinary+1), budget.ErrBusy)
	require.NoError(t, budget.Hold(second, budget.Ordinary))
	holder.Close()
	require.NoError(t, budget.Hold(second, 32<<20))
}
