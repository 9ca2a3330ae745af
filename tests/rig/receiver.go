package rig

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// Receiver is an HTTP server that remembers what it is sent.
type Receiver struct {
	tb  testing.TB
	URL string

	mu       sync.Mutex
	answer   http.HandlerFunc
	requests []Request
}

// Request is one that a Receiver got.
type Request struct {
	Method, Host string
	// URI is the path and the query as they were sent.
	Path, URI string
	Header    http.Header
	Body      string
	At        time.Time
}

// NewReceiver starts one that answers 200.
func NewReceiver(tb testing.TB) *Receiver {
	r := &Receiver{tb: tb, answer: func(http.ResponseWriter, *http.Request) {}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		r.requests = append(r.requests, Request{request.Method, request.Host, request.URL.Path, request.RequestURI, request.Header, string(body), time.Now()})
		request.Body = io.NopCloser(bytes.NewReader(body))
		answer := r.answer
		r.mu.Unlock()
		answer(w, request)
	}))
	tb.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

// Answer changes how it answers.
func (r *Receiver) Answer(answer http.HandlerFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

// Requests returns those that it has got so far.
func (r *Receiver) Requests() []Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

// Await returns the requests once there are at least so many.
func (r *Receiver) Await(count int) []Request {
	r.tb.Helper()
	Eventually(r.tb, "a request", func() bool { return len(r.Requests()) >= count })
	return r.Requests()
}
