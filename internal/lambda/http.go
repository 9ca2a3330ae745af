package lambda

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/aws/aws-lambda-go/events"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/config"
)

const (
	// In base64 this is just within Lambda's 6 MB.
	maxResponseBytes = 4_400_000
	// JSON can make text six times as long, so longer text goes as base64.
	maxTextBytes = 1_000_000
)

func (h *Handler) serveHTTP(ctx context.Context, payload []byte) (events.APIGatewayV2HTTPResponse, error) {
	if !h.app.Auth.HasCredentials() {
		return problem(http.StatusForbidden, "no credentials are configured, so this function serves no HTTP; set "+config.TokenVariable), nil
	}
	var event events.APIGatewayV2HTTPRequest
	if err := json.Unmarshal(payload, &event); err != nil {
		return events.APIGatewayV2HTTPResponse{}, errors.New("the event is not an HTTP request in payload format 2.0")
	}
	request, err := requestOf(ctx, &event)
	if err != nil {
		return problem(http.StatusBadRequest, "the request's path or body is malformed"), nil //nolint:nilerr // It is the caller's error.
	}

	answer := &recorder{header: http.Header{}}
	completed := answer.record(h.http(), request)
	switch {
	case answer.overflowed && h.function != api.List:
		// The change is made, and an error would have the caller make it again.
		return response(answer.status, answer.header, []byte(`{"detail": "done, but the letter is too large for Lambda to return"}`)), nil
	case answer.overflowed:
		return problem(http.StatusRequestEntityTooLarge, fmt.Sprintf("the answer is over the %d bytes that Lambda can return; "+
			"GET /v1/letters gives the same letters in pages, and redrive serve returns a letter of any size", maxResponseBytes)), nil
	case !completed:
		return problem(http.StatusServiceUnavailable, "the store failed, or the time ran out, in the middle of the answer"), nil
	default:
		return response(answer.status, answer.header, answer.body.Bytes()), nil
	}
}

func requestOf(ctx context.Context, event *events.APIGatewayV2HTTPRequest) (*http.Request, error) {
	body := []byte(event.Body)
	if event.IsBase64Encoded {
		var err error
		if body, err = base64.StdEncoding.DecodeString(event.Body); err != nil {
			return nil, err
		}
	}
	path := event.RawPath
	if unstaged, hasStage := strings.CutPrefix(path, "/"+event.RequestContext.Stage+"/"); hasStage {
		path = "/" + unstaged
	}
	request, err := http.NewRequestWithContext(ctx, event.RequestContext.HTTP.Method, "https://lambda"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.URL.RawQuery = event.RawQueryString
	for name, value := range event.Headers {
		request.Header.Set(name, value)
	}
	if len(event.Cookies) > 0 {
		request.Header.Set("Cookie", strings.Join(event.Cookies, "; "))
	}
	request.Host = cmp.Or(request.Header.Get("Host"), event.RequestContext.DomainName)
	request.RemoteAddr = net.JoinHostPort(event.RequestContext.HTTP.SourceIP, "0")
	return request, nil
}

// recorder keeps an answer, and refuses to grow past what Lambda can return.
type recorder struct {
	header     http.Header
	status     int
	body       bytes.Buffer
	overflowed bool
}

func (r *recorder) Header() http.Header { return r.header }

func (r *recorder) WriteHeader(status int) { r.status = cmp.Or(r.status, status) }

func (r *recorder) Write(p []byte) (int, error) {
	if r.overflowed = r.body.Len()+len(p) > maxResponseBytes; r.overflowed {
		panic(http.ErrAbortHandler)
	}
	return r.body.Write(p)
}

// record returns false if the handler broke off, as net/http lets it.
func (r *recorder) record(handler http.Handler, request *http.Request) (completed bool) {
	defer func() {
		if value := recover(); value != nil && value != http.ErrAbortHandler { //nolint:errorlint // A panic's value, compared as net/http does.
			panic(value)
		}
	}()
	handler.ServeHTTP(r, request)
	return true
}

func response(status int, header http.Header, body []byte) events.APIGatewayV2HTTPResponse {
	out := events.APIGatewayV2HTTPResponse{StatusCode: cmp.Or(status, http.StatusOK), Headers: map[string]string{}, Cookies: header.Values("Set-Cookie")}
	header.Del("Set-Cookie")
	for name, values := range header {
		out.Headers[name] = strings.Join(values, ", ")
	}
	if out.IsBase64Encoded = len(body) > maxTextBytes || !utf8.Valid(body); out.IsBase64Encoded {
		out.Body = base64.StdEncoding.EncodeToString(body)
	} else {
		out.Body = string(body)
	}
	return out
}

func problem(status int, detail string) events.APIGatewayV2HTTPResponse {
	body := fmt.Appendf(nil, `{"title": %q, "status": %d, "detail": %q}`, http.StatusText(status), status, detail)
	return response(status, http.Header{"Content-Type": {"application/problem+json"}}, body)
}
