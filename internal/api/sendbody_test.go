package api

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLargeBodiesWaitForRoomAndOrdinaryOnesDoNot(t *testing.T) {
	bodies := newBodyReader()
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	read := func(ctx context.Context, size int, length int64) (func(), error) {
		r := httptest.NewRequestWithContext(ctx, http.MethodPost, "/send/a", bytes.NewReader(make([]byte, size)))
		r.ContentLength = length
		value, release, err := bodies.read(httptest.NewRecorder(), r)
		if err == nil {
			require.Len(t, value, size)
		}
		return release, err
	}
	for _, length := range []int64{maxSendBytes, -1} {
		release, err := read(t.Context(), maxSendBytes, length)
		require.NoError(t, err)
		require.False(t, bodies.room.TryAcquire(1))
		_, err = read(impatient, ordinaryBodyBytes+1, -1)
		require.ErrorIs(t, err, errNoRoom)
		_, err = read(impatient, ordinaryBodyBytes, -1)
		require.NoError(t, err)
		release()
	}
}
