package schema

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/tests/registry"
)

const stringSchema = `{"schema":"\"string\""}`

func ok(id int) []byte { return registry.Value(id, []byte("\x06ok!")) }

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestPathPasswordAndTLS(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		assert.Equal(t, []string{"ann", "hunter2", "/apis/ccompat/v7/schemas/ids/200"}, []string{user, password, r.URL.Path})
		fmt.Fprint(w, stringSchema)
	}))
	defer server.Close()
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	r, err := NewRegistry(Config{URL: server.URL + "/apis/ccompat/v7/", User: "ann", Password: "hunter2", TLS: &tls.Config{RootCAs: roots}})
	require.NoError(t, err)
	decoded, err := r.Decode(t.Context(), unhex(t, "00000000c8066f6b21"))
	require.NoError(t, err)
	assert.Equal(t, Decoded{Type: "avro", JSON: []byte(`"ok!"`)}, decoded)
}

func TestABadURLIsNotQuoted(t *testing.T) {
	for _, url := range []string{"", "localhost:8081", "ftp://ann:hunter2@localhost", "http://ann:hunter2@localhost:port"} {
		_, err := NewRegistry(Config{URL: url})
		assert.EqualError(t, err, "url must be a whole http:// or https:// URL")
	}
}

func TestFailuresOfTheRegistry(t *testing.T) {
	elsewhere := registry.Start(t)
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "hunter2", code) }
	}
	for name, handler := range map[string]http.HandlerFunc{
		"unauthorized": status(http.StatusUnauthorized), "forbidden": status(http.StatusForbidden),
		"broken": status(http.StatusInternalServerError), "wrong path": status(http.StatusNotFound), "not JSON": status(http.StatusOK),
		"hanging":  func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"dropping": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"huge": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, stringSchema, strings.Repeat(" ", maxAnswerBytes))
		},
		"redirect": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, elsewhere.URL, http.StatusFound) },
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int64
			url := serve(t, func(w http.ResponseWriter, r *http.Request) {
				requests.Add(1)
				handler(w, r)
			})
			r := open(t, strings.Replace(url, "//", "//ann:hunter2@", 1))
			r.timeout = 200 * time.Millisecond
			for i := range 1000 {
				_, err := r.Decode(t.Context(), ok(1<<20+i))
				require.ErrorIs(t, err, ErrUnavailable)
				require.NotContains(t, err.Error(), "hunter2")
			}
			assert.LessOrEqual(t, requests.Load(), int64(maxMissesPerMagnitude))
			assert.Zero(t, elsewhere.Requests())
		})
	}
}

func TestFailuresAreForgotten(t *testing.T) {
	fake, now := registry.Start(t), time.Now()
	r := open(t, fake.URL)
	r.failures.now = func() time.Time { return now }
	decode := func(id int) error {
		_, err := r.Decode(t.Context(), ok(id))
		return err
	}
	require.ErrorIs(t, decode(1), errUnknownID)
	first, second := fake.Register(t, "a", registry.Avro, `"string"`), fake.Register(t, "b", registry.Avro, `{"type":"string","doc":"b"}`)
	require.ErrorIs(t, decode(first), errUnknownID)
	now = now.Add(failureMemory)
	require.NoError(t, decode(first))

	fake.Down()
	require.ErrorIs(t, decode(second), ErrUnavailable)
	require.NoError(t, decode(first))
	fake.Up()
	require.ErrorIs(t, decode(second), ErrUnavailable)
	now = now.Add(failureMemory)
	require.NoError(t, decode(second))
}

func TestBogusIDsCostFewRequestsAndHideNoRealOne(t *testing.T) {
	fake := registry.Start(t)
	id := fake.Register(t, "s", registry.Avro, `"string"`)
	r := open(t, fake.URL)
	for i := range 1_000_000 {
		if _, err := r.Decode(t.Context(), ok(1000+i*2000)); err == nil || strings.Contains(err.Error(), "unavailable") {
			t.Fatal(i, err)
		}
	}
	assert.Less(t, fake.Requests(), 32*maxMissesPerMagnitude)
	_, err := r.Decode(t.Context(), ok(id))
	assert.NoError(t, err)
}

func TestCallersShareAFetch(t *testing.T) {
	fake := registry.Start(t)
	id := fake.Register(t, "s", registry.Avro, `"string"`)
	r := open(t, fake.URL)
	var group sync.WaitGroup
	for range 32 {
		group.Go(func() {
			_, err := r.Decode(t.Context(), ok(id))
			assert.NoError(t, err)
		})
	}
	group.Wait()
	assert.Equal(t, 1, fake.Requests())
}

func TestACallerThatGivesUpIsNoOutage(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := open(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if ctx.Err() == nil {
			cancel()
			<-r.Context().Done()
		}
		fmt.Fprint(w, stringSchema)
	}))
	_, err := r.Decode(ctx, ok(1))
	require.ErrorIs(t, err, context.Canceled)
	_, err = r.Decode(t.Context(), ok(1))
	assert.NoError(t, err)
}

func TestACycleOfReferences(t *testing.T) {
	r := open(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"schema":"\"A\"","references":[{"name":"A","subject":"a","version":1}]}`)
	}))
	_, err := r.Decode(t.Context(), ok(1))
	assert.EqualError(t, err, `the schema's references form a cycle through subject "a"`)
}

func TestOtherValuesAskNothing(t *testing.T) {
	fake := registry.Start(t)
	for _, value := range [][]byte{nil, {0, 0}, []byte(`{"a":1}`)} {
		_, err := open(t, fake.URL).Decode(t.Context(), value)
		require.ErrorIs(t, err, errNoPrefix)
	}
	assert.Zero(t, fake.Requests())
}
