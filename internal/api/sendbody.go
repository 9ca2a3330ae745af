package api

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/redrive/redrive/internal/queue"
)

const (
	maxSendBytes = maxPushBytes
	// A body of up to this size waits for no other. It is all that a topic takes by default.
	ordinaryBodyBytes = 1 << 20
)

var (
	errBodyTooLarge = fmt.Errorf("%w: a body may have %d bytes", queue.ErrTooLarge, maxSendBytes)
	errBrokenBody   = errors.New("the body broke off, or came too slowly")
	errNoRoom       = queue.Outage(errors.New("too many large bodies are being sent; try again"))
)

// bodyReader lets the large bodies in memory come to no more than one of the largest.
type bodyReader struct {
	room *semaphore.Weighted
}

func newBodyReader() bodyReader { return bodyReader{semaphore.NewWeighted(maxSendBytes)} }

// read returns an empty body as an empty value, and never as a tombstone. The caller must call release, even after an error.
func (b bodyReader) read(w http.ResponseWriter, r *http.Request) (value []byte, release func(), err error) {
	release = func() {}
	if r.ContentLength > maxSendBytes {
		return nil, release, errBodyTooLarge
	}
	connection, rest := http.NewResponseController(w), http.MaxBytesReader(w, r.Body, maxSendBytes)
	body := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), ordinaryBodyBytes)+bytes.MinRead))
	_ = connection.SetReadDeadline(time.Now().Add(bodyReadTimeout))
	if _, err = body.ReadFrom(io.LimitReader(rest, ordinaryBodyBytes+1)); err == nil && body.Len() > ordinaryBodyBytes {
		size := r.ContentLength
		if size < 0 {
			size = maxSendBytes
		}
		waiting, cancel := context.WithTimeout(r.Context(), bodyReadTimeout)
		defer cancel()
		if b.room.Acquire(waiting, size) != nil {
			return nil, release, errNoRoom
		}
		release = func() { b.room.Release(size) }
		body.Grow(int(size) - body.Len() + bytes.MinRead)
		_ = connection.SetReadDeadline(time.Now().Add(bodyReadTimeout))
		_, err = body.ReadFrom(rest)
	}
	if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); isTooLarge {
		return nil, release, errBodyTooLarge
	}
	if err != nil {
		return nil, release, errBrokenBody
	}
	_ = connection.SetReadDeadline(time.Time{})
	return body.Bytes(), release, nil
}
