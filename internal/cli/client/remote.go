package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/redrive/redrive/internal/terminal"
	"github.com/redrive/redrive/openapi"
)

const (
	tokenVariable = "REDRIVE_TOKEN" //nolint:gosec // The name, not the token.
	jsonType      = "application/json"
	// Only a replay may take longer, since its callback can have an hour.
	answerTimeout = 3 * time.Minute
	// The API takes no larger page of anything but groups.
	mostPerPage = 1000
)

// Console is where a command reads and writes.
type Console struct {
	In       io.Reader
	Out, Err *terminal.Output
}

// Remote is the flags that every command has, and the connection that they make.
type Remote struct {
	Server string `env:"REDRIVE_SERVER" default:"http://127.0.0.1:8080" placeholder:"URL" help:"Where Redrive is (default http://127.0.0.1:8080). REDRIVE_TOKEN is the credential."`
	JSON   bool   `help:"Write JSON, as the API does."`
}

// session is a command's way to the server and to the user.
type session struct {
	*openapi.Client
	Console
	asJSON, hasReadInput bool
}

func (r *Remote) connect(console Console) (*session, error) {
	server := r.Server
	if !strings.Contains(server, "://") {
		server = "http://" + server
	}
	u, err := url.Parse(server)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery != "" {
		return nil, misuse("--server must be a URL such as https://redrive.example.com, with the credential in " + tokenVariable)
	}
	// This lets an address be pasted from the dashboard.
	u.Fragment = ""
	c, err := openapi.NewClient(u.String(), openapi.WithHTTPClient(caller{}))
	return &session{Client: c, Console: console, asJSON: r.JSON}, err
}

// AfterApply gives each command its session.
func (r *Remote) AfterApply(k *kong.Context, console Console) error {
	s, err := r.connect(console)
	k.Bind(s)
	return err
}

// caller adds the credential, and turns every answer but a success into an error.
type caller struct{}

var hastyTransport = func() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone() //nolint:forcetypeassert // It is documented.
	transport.ResponseHeaderTimeout = answerTimeout
	return transport
}()

func clientFor(request *http.Request) *http.Client {
	// A redirect would turn a POST into a GET, which would look like a success.
	client := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	if !strings.HasSuffix(request.URL.Path, "/replay") {
		client.Transport = hastyTransport
	}
	return client
}

func (caller) Do(request *http.Request) (*http.Response, error) {
	if token := strings.TrimSpace(os.Getenv(tokenVariable)); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := clientFor(request).Do(request) //nolint:gosec // The user names the server.
	if failure, isURLError := errors.AsType[*url.Error](err); isURLError && request.Context().Err() == nil {
		return nil, exitError{fmt.Errorf("no answer from %s: %w\nIs Redrive running there? --server or REDRIVE_SERVER names another", request.URL.Host, failure.Err), ExitUnavailable}
	}
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer response.Body.Close()
	return nil, problemOf(response)
}

var exitCodes = map[int]int{
	http.StatusBadRequest: ExitUsage, http.StatusUnprocessableEntity: ExitUsage, http.StatusUnauthorized: ExitDenied, http.StatusForbidden: ExitDenied,
	http.StatusServiceUnavailable: ExitUnavailable, http.StatusGatewayTimeout: ExitUnavailable,
}

func problemOf(response *http.Response) error {
	var problem openapi.ErrorModel
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&problem)
	lines := []string{cmp.Or(val(problem.Detail), fmt.Sprintf("%s answered %s, and not as Redrive does; check --server", response.Request.URL.Host, response.Status))}
	for _, part := range val(problem.Errors) {
		if line := val(part.Location) + ": " + val(part.Message); line != lines[0] {
			lines = append(lines, line)
		}
	}
	if response.StatusCode == http.StatusUnauthorized {
		lines = append(lines, "Put a token in "+tokenVariable)
	}
	return exitError{errors.New(strings.Join(lines, "\n")), cmp.Or(exitCodes[response.StatusCode], ExitFailed)}
}

// read takes what a method of the generated client returns.
func read[T any](response *http.Response, err error) (answer T, _ error) {
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return answer, fmt.Errorf("the answer of %s is not Redrive's, or was cut off: %w", response.Request.URL.Host, err)
	}
	return answer, nil
}

// bodyOf leaves a patch's text as it is. The generated client would write < as an escape, and so change what is sent.
func bodyOf(value any) io.Reader {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) //nolint:errchkjson // Its raw parts have been checked.
	return &body
}

// present writes an answer as JSON, or for a person.
func (s *session) present(answer any, describe func()) error {
	if s.asJSON {
		s.Out.JSON(answer)
	} else {
		describe()
	}
	return s.Out.Err
}

// Paging is the flags of a list.
type Paging struct {
	Limit  uint    `short:"n" default:"30" placeholder:"N" help:"Show at most so many (default 30). 0 is all."`
	Cursor *string `help:"Go on from the next of an earlier answer in JSON."`
}

// gather follows cursors until it has the limit. A page can be short, or empty, before the end.
func gather[T any](ctx context.Context, p Paging, perPage int, page func(limit *int64, cursor *string) ([]T, *string, error)) (all []T, next *string, err error) {
	all, next = []T{}, p.Cursor
	for {
		limit := perPage
		if p.Limit > 0 {
			limit = int(min(uint(perPage), p.Limit-uint(len(all)))) //nolint:gosec // Both are small and positive.
		}
		var some []T
		some, next, err = page(new(int64(limit)), next)
		if all = append(all, some...); cmp.Or(err, ctx.Err()) != nil || next == nil || p.Limit > 0 && uint(len(all)) >= p.Limit {
			return all, next, cmp.Or(err, ctx.Err())
		}
	}
}

// list writes a table, or says on standard error why there is none or that there is more.
func (s *session) list(headings []string, rows [][]any, next *string, whenEmpty string) {
	if len(rows) == 0 {
		s.Err.Line(whenEmpty)
		return
	}
	if s.Out.Table(headings, rows); next != nil {
		s.Err.Line(terminal.Dim.Of("There are more; --limit shows them."))
	}
}

// val reads what may have been left out.
func val[T any](optional *T) T { return *cmp.Or(optional, new(T)) }

// opt leaves out what is not set.
func opt[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}
