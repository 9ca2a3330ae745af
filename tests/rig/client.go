package rig

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/wire"
)

// Client calls Redrive's HTTP API.
type Client struct {
	TB     testing.TB
	URL    string
	Header http.Header
}

// Response is an answer that has been read.
type Response struct {
	Status int
	Header http.Header
	Body   string
}

// With returns a client that also sends a header.
func (c Client) With(name, value string) Client {
	header := http.Header{}
	maps.Copy(header, c.Header)
	header.Set(name, value)
	c.Header = header
	return c
}

// Do sends a request such as "POST /v1/letters". A body is JSON text, something to encode, or nil.
func (c Client) Do(route string, body any) Response {
	c.TB.Helper()
	response, err := c.Try(route, body)
	require.NoError(c.TB, err)
	return response
}

// Try is Do for a server that may not be there.
func (c Client) Try(route string, body any) (Response, error) {
	method, path, _ := strings.Cut(route, " ")
	var payload []byte
	if text, isText := body.(string); isText {
		payload = []byte(text)
	} else if body != nil {
		var err error
		if payload, err = json.Marshal(body); err != nil {
			return Response{}, err
		}
	}
	request, err := http.NewRequestWithContext(c.TB.Context(), method, c.URL+path, bytes.NewReader(payload))
	if err != nil {
		return Response{}, err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	maps.Copy(request.Header, c.Header)
	if host := c.Header.Get("Host"); host != "" {
		request.Host = host
	}
	// With no idle connections, a server that shuts down has nothing to wait for.
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return Response{response.StatusCode, response.Header, string(text)}, err
}

// Call sends a request that must get the status, and decodes the answer.
func Call[T any](c Client, status int, route string, body any) (answer T) {
	c.TB.Helper()
	response := c.Do(route, body)
	require.Equal(c.TB, status, response.Status, "%s: %s", route, response.Body)
	require.NoError(c.TB, json.Unmarshal([]byte(response.Body), &answer), response.Body)
	return answer
}

// Refused sends a request that must get a problem document with the status and the words.
func (c Client) Refused(status int, words, route string, body any) {
	c.TB.Helper()
	response := c.Do(route, body)
	require.Equal(c.TB, status, response.Status, "%s: %s", route, response.Body)
	require.Equal(c.TB, "application/problem+json", response.Header.Get("Content-Type"))
	require.Contains(c.TB, response.Body, words)
}

// Push pushes a letter.
func (c Client) Push(body any) api.Letter {
	c.TB.Helper()
	return Call[api.Letter](c, http.StatusCreated, "POST /v1/letters", body)
}

// Get returns a whole letter.
func (c Client) Get(id int64) api.Letter {
	c.TB.Helper()
	return Call[api.Letter](c, http.StatusOK, fmt.Sprintf("GET /v1/letters/%d", id), nil)
}

// Action is the route that replays, drops or restores a letter.
func Action(verb string, id int64) string { return fmt.Sprintf("POST /v1/letters/%d/%s", id, verb) }

// Act replays, drops or restores a letter.
func (c Client) Act(verb string, id int64, body any) api.Letter {
	c.TB.Helper()
	return Call[api.Letter](c, http.StatusOK, Action(verb, id), body)
}

// Stats returns the counts.
func (c Client) Stats() api.Stats {
	c.TB.Helper()
	return Call[api.Stats](c, http.StatusOK, "GET /v1/stats", nil)
}

// List follows the cursors to the end, and returns the letters oldest first.
func (c Client) List(query string) []api.LetterSummary {
	c.TB.Helper()
	var letters []api.LetterSummary
	for cursor := ""; ; {
		page := Call[api.LetterPage](c, http.StatusOK, "GET /v1/letters?limit=1000&cursor="+cursor+"&"+query, nil)
		letters = append(letters, page.Letters...)
		if cursor = page.Next; cursor == "" {
			slices.Reverse(letters)
			return letters
		}
	}
}

// AwaitCount waits until the store has so many letters, and fails if it then has more.
func (c Client) AwaitCount(count int) {
	c.TB.Helper()
	var total int64
	Eventually(c.TB, fmt.Sprintf("%d letters", count), func() bool {
		s := c.Stats()
		total = s.Open + s.Replaying + s.Replayed + s.Dropped
		return total >= int64(count)
	})
	require.EqualValues(c.TB, count, total)
}

// Await is AwaitCount, and returns the letters oldest first.
func (c Client) Await(count int) []api.LetterSummary {
	c.TB.Helper()
	c.AwaitCount(count)
	return c.List("state=all")
}

// AwaitEvents waits until a letter's history is so long.
func (c Client) AwaitEvents(id int64, count int) (l api.Letter) {
	c.TB.Helper()
	Eventually(c.TB, fmt.Sprintf("%d events", count), func() bool {
		l = c.Get(id)
		return len(l.History) >= count
	})
	return l
}

// AwaitSource waits until a new survey shows a dead-letter topic as wanted. An older one may not have seen its last records.
func (c Client) AwaitSource(topic string, wanted func(api.SourceStats) bool) {
	c.TB.Helper()
	asked := time.Now()
	Eventually(c.TB, "the survey of "+topic, func() bool {
		stats := c.Stats()
		return stats.SurveyedAt.After(asked) && slices.ContainsFunc(stats.Sources, func(s api.SourceStats) bool { return s.Topic == topic && wanted(s) })
	})
}

// AwaitReadiness waits for /readyz to give the status, and returns its body.
func (c Client) AwaitReadiness(status int) (body string) {
	c.TB.Helper()
	Eventually(c.TB, fmt.Sprintf("/readyz to answer %d", status), func() bool {
		response, err := c.Try("GET /readyz", nil)
		body = response.Body
		return err == nil && response.Status == status
	})
	return body
}

// Events names the entries of a letter's history.
func Events(l api.Letter) []string {
	events := make([]string, len(l.History))
	for i, e := range l.History {
		events[i] = e.Event
	}
	return events
}

// Raw returns the bytes behind their JSON form.
func Raw(b *wire.Bytes) []byte {
	switch {
	case b == nil:
		return nil
	case b.Text != nil:
		return []byte(*b.Text)
	default:
		raw, _ := base64.StdEncoding.DecodeString(*b.Base64)
		return raw
	}
}
