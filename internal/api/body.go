package api

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/redrive/redrive/internal/budget"
	"github.com/redrive/redrive/internal/queue"
)

const (
	bodyReadTimeout = 30 * time.Second
	// A client that does not read so much in this time is cut off.
	writeStep, streamStall = 256 << 10, time.Minute
)

var errBrokenBody = errors.New("the body broke off, or came too slowly")

func tooLarge(limit int64) error {
	return fmt.Errorf("%w: a body may have %d bytes", queue.ErrTooLarge, limit)
}

// awaitRoom returns once the request's body may be read. One of unknown length is read a little way, to see how much room it needs.
func awaitRoom(account *budget.Account, w http.ResponseWriter, r *http.Request, limit int64) error {
	if r.ContentLength > limit {
		// A client that is cut off while it writes would see a broken pipe, and not the reason.
		if r.Header.Get("Expect") == "" && http.NewResponseController(w).SetReadDeadline(time.Now().Add(time.Second)) == nil {
			_, _ = io.Copy(io.Discard, r.Body)
		}
		return tooLarge(limit)
	}
	if r.ContentLength >= 0 {
		return account.HoldBody(r.Context(), r.ContentLength)
	}
	var start bytes.Buffer
	defer func(rest io.ReadCloser) {
		r.Body = struct {
			io.Reader
			io.Closer
		}{io.MultiReader(&start, rest), rest}
	}(r.Body)
	// readTo returns the limit for a body that goes on.
	readTo := func(size int64) (int64, error) {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyReadTimeout))
		if _, err := start.ReadFrom(io.LimitReader(r.Body, size+1-int64(start.Len()))); err != nil {
			return 0, errBrokenBody
		}
		if int64(start.Len()) > size {
			return limit, nil
		}
		return int64(start.Len()), nil
	}
	if size, err := readTo(budget.Free); err != nil || size <= budget.Free {
		return err
	}
	return account.HoldUnsized(r.Context(), func() (int64, error) { return readTo(min(budget.Ordinary, limit)) })
}

// readBody returns an empty body as an empty value, and never as a tombstone.
func readBody(account *budget.Account, w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	if err := awaitRoom(account, w, r, limit); err != nil {
		return nil, err
	}
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(bodyReadTimeout))
	body := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	_, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, limit))
	if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); isTooLarge {
		return nil, tooLarge(limit)
	}
	if err != nil {
		return nil, errBrokenBody
	}
	_ = connection.SetReadDeadline(time.Time{})
	return body.Bytes(), nil
}

// patientWriter cuts off a client that reads nothing for a while.
type patientWriter struct {
	http.ResponseWriter
	hasBegun bool
}

func (p *patientWriter) Write(data []byte) (written int, err error) {
	for p.hasBegun = true; err == nil && written < len(data); {
		// Not every server that Redrive is mounted on has deadlines.
		_ = http.NewResponseController(p.ResponseWriter).SetWriteDeadline(time.Now().Add(streamStall))
		var n int
		n, err = p.ResponseWriter.Write(data[written:min(written+writeStep, len(data))])
		written += n
	}
	return written, err
}

// Unwrap is for http.ResponseController.
func (p *patientWriter) Unwrap() http.ResponseWriter { return p.ResponseWriter }

// bodyStatus is zero for an error that is not about the body.
func bodyStatus(err error) int {
	switch {
	case errors.Is(err, errBrokenBody):
		return http.StatusBadRequest
	case errors.Is(err, queue.ErrTooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, budget.ErrBusy):
		return http.StatusServiceUnavailable
	default:
		return 0
	}
}
