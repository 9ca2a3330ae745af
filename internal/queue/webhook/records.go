package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/post"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/relay"
)

const (
	answerStartBytes = 1024
	// This is room for every request that can be in flight to keep its connection.
	idleConnections = 4096
)

// Records posts each record as the request itself: its value is the body. It implements relay.Callback.
type Records struct {
	url     template
	own     http.Header
	timeout time.Duration
	// A transport by itself follows no redirect, which would turn the POST into a GET whose 200 would pass for success.
	transport *http.Transport
}

// NewRecords checks the URL, and the headers that every request gets.
func NewRecords(url string, headers map[string]string, timeout time.Duration) (*Records, error) {
	parsed, err := parseTemplate(url)
	if err != nil {
		return nil, err
	}
	r := &Records{url: parsed, own: http.Header{}, timeout: timeout, transport: http.DefaultTransport.(*http.Transport).Clone()} //nolint:forcetypeassert // As documented.
	r.transport.MaxIdleConns, r.transport.MaxIdleConnsPerHost, r.transport.DisableCompression = idleConnections, idleConnections, true
	for name, value := range headers {
		if value = strings.TrimSpace(value); !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("the header %q has a name or a value that HTTP cannot carry", name)
		}
		r.own.Set(name, value)
	}
	return r, nil
}

// Post implements relay.Callback. An error holds no URL, which may hold a secret or a key.
func (r *Records) Post(ctx context.Context, from letter.Place, record letter.Record) error {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url.fill(from, record.Key), bytes.NewReader(record.Value))
	if err != nil {
		return post.WithoutURL(err)
	}
	request.Header, request.Host = r.headersOf(from, record), r.own.Get("Host")
	if user := request.URL.User; user != nil && r.own["Authorization"] == nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	response, err := r.transport.RoundTrip(request) //nolint:bodyclose // Finish does.
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("the callback did not answer within %v", r.timeout)
	}
	if err != nil {
		return err
	}
	defer post.Finish(response)
	if post.IsSuccess(response) {
		return nil
	}
	if err = refusalOf(response); post.TakesNothing(&post.StatusError{Status: response.StatusCode}) {
		return queue.Outage(err)
	}
	return err
}

func refusalOf(response *http.Response) *relay.CallbackError {
	start, _ := io.ReadAll(io.LimitReader(response.Body, answerStartBytes))
	status := response.StatusCode
	refusal := &relay.CallbackError{
		Status:    strings.TrimSpace(strconv.Itoa(status) + " " + http.StatusText(status)),
		Start:     strings.Join(strings.Fields(strings.ToValidUTF8(string(start), "")), " "),
		IsPassing: status == http.StatusTooManyRequests || status >= http.StatusInternalServerError && status != http.StatusNotImplemented,
	}
	after := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(after, 10, 31); err == nil {
		refusal.RetryAfter = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(after); err == nil {
		refusal.RetryAfter = time.Until(at)
	}
	return refusal
}
