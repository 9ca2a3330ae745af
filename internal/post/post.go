// Package post sends JSON to a URL from the config.
package post

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// Reading this much of an answer lets the connection be used again.
const maxDrainedBytes = 64 << 10

var client = &http.Client{
	// Following a redirect would turn the POST into a GET, whose 200 would pass for success.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Receiver is a URL that takes JSON.
type Receiver struct {
	url     string
	headers map[string]string
	signer  *webhooks.Webhook
}

// ParseURL never quotes the URL in its error, since one often holds a secret.
func ParseURL(location string) (*url.URL, error) {
	u, err := url.Parse(location)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("url must be a whole http:// or https:// URL")
	}
	return u, nil
}

// NewReceiver checks the URL. With a secret, bodies are signed as Standard Webhooks specifies.
func NewReceiver(location, secret string, headers map[string]string) (*Receiver, error) {
	_, err := ParseURL(location)
	if err != nil {
		return nil, err
	}
	r := &Receiver{url: location, headers: headers}
	if strings.HasPrefix(secret, "whsec_") {
		r.signer, err = webhooks.NewWebhook(secret)
	} else if secret != "" {
		r.signer, err = webhooks.NewWebhookRaw([]byte(secret))
	}
	if err != nil {
		return nil, errors.New("a secret that starts with whsec_ must go on in base64")
	}
	return r, nil
}

// Post returns nil for a 2xx. The id, if there is one, is the same for each resend of a body.
// An error holds neither the URL nor the answer's body, which may quote the message.
func (r *Receiver) Post(ctx context.Context, id string, body any) error {
	payload, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url, bytes.NewReader(payload))
	if err != nil {
		return WithoutURL(err)
	}
	request.Header.Set("User-Agent", "redrive")
	for name, value := range r.headers {
		request.Header.Set(name, value)
	}
	request.Header.Set("Content-Type", "application/json")
	if id != "" {
		request.Header.Set("Idempotency-Key", id)
	}
	if r.signer != nil {
		now := time.Now()
		signature, err := r.signer.Sign(id, now, payload)
		if err != nil {
			return err
		}
		request.Header.Set(webhooks.HeaderWebhookID, id)
		request.Header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
		request.Header.Set(webhooks.HeaderWebhookSignature, signature)
	}

	response, err := client.Do(request) //nolint:bodyclose // Finish does.
	if err != nil {
		return WithoutURL(err)
	}
	if Finish(response); !IsSuccess(response) {
		return &StatusError{Host: request.URL.Host, Status: response.StatusCode}
	}
	return nil
}

// IsSuccess reports whether an answer is a 2xx.
func IsSuccess(response *http.Response) bool {
	return response.StatusCode >= http.StatusOK && response.StatusCode < http.StatusMultipleChoices
}

// Finish closes an answer's body, and lets its connection be used again.
func Finish(response *http.Response) {
	if response.Body != http.NoBody {
		_, _ = io.CopyN(io.Discard, response.Body, maxDrainedBytes)
	}
	_ = response.Body.Close()
}

// StatusError is an answer other than 2xx.
type StatusError struct {
	Host   string
	Status int
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("%s answered %d %s", e.Host, e.Status, http.StatusText(e.Status))
}

// RefusesBody reports whether an error says that this body will never be taken.
func RefusesBody(err error) bool {
	return hasStatus(err, http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity)
}

// TakesNothing reports whether an error says that no body would be taken right now.
func TakesNothing(err error) bool {
	return hasStatus(err, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout)
}

func hasStatus(err error, statuses ...int) bool {
	answer, answered := errors.AsType[*StatusError](err)
	return answered && slices.Contains(statuses, answer.Status)
}

// WithoutURL takes the URL out of an error of net/http.
func WithoutURL(err error) error {
	if failure, hasURL := errors.AsType[*url.Error](err); hasURL {
		return failure.Err
	}
	return err
}
