package schema

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/redrive/redrive/internal/post"
)

const (
	maxAnswerBytes = 8 << 20
	maxRedirects   = 5
)

func newClient(c Config) (*sr.Client, error) {
	if _, err := post.ParseURL(c.URL); err != nil {
		return nil, err
	}
	// Fetches are rare, and an idle connection keeps goroutines and goes stale in a frozen function.
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: c.TLS.Clone(), DisableKeepAlives: true}
	options := []sr.ClientOpt{
		sr.URLs(c.URL), sr.UserAgent("redrive"),
		sr.HTTPClient(&http.Client{Transport: boundedAnswers{transport}, CheckRedirect: stayOnHost}),
	}
	if c.User != "" || c.Password != "" {
		options = append(options, sr.BasicAuth(c.User, c.Password))
	}
	return sr.NewClient(options...)
}

func stayOnHost(next *http.Request, via []*http.Request) error {
	if first := via[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

type boundedAnswers struct{ http.RoundTripper }

func (b boundedAnswers) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.RoundTripper.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswerBytes)
	}
	return response, err
}

// outageError is a failure that any other id would meet too.
type outageError struct{ error }

func (e outageError) Unwrap() error { return e.error }

// classify leaves out the URL and the answer's body, which may hold credentials or the value's bytes.
func classify(err, notFound error) error {
	if answer, answered := errors.AsType[*sr.ResponseError](err); answered {
		// A 404 without a code is from something else than a registry, so the URL is wrong.
		if answer.StatusCode == http.StatusNotFound && answer.ErrorCode != 0 {
			return notFound
		}
		refusal := fmt.Errorf("%w: it answered %d %s", ErrUnavailable, answer.StatusCode, http.StatusText(answer.StatusCode))
		// One forbidden or damaged schema must not hide the others.
		if answer.StatusCode == http.StatusForbidden || answer.StatusCode == http.StatusInternalServerError {
			return refusal
		}
		return outageError{refusal}
	}
	reason := "its answer is not a schema"
	if errors.Is(err, context.DeadlineExceeded) {
		reason = "it did not answer in time"
	} else if failure, isNetwork := errors.AsType[*net.OpError](err); isNetwork {
		reason = failure.Err.Error()
	} else if failure, hasURL := errors.AsType[*url.Error](err); hasURL {
		reason = failure.Err.Error()
	}
	return outageError{fmt.Errorf("%w: %s", ErrUnavailable, reason)}
}
