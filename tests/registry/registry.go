// Package registry runs a fake Confluent schema registry on loopback.
package registry

import (
	"encoding/binary"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
)

// The types of schema.
const (
	Avro     = sr.TypeAvro
	Protobuf = sr.TypeProtobuf
	JSON     = sr.TypeJSON
)

// Reference names a registered version that a schema depends on.
type Reference = sr.SchemaReference

// Registry is safe for concurrent use.
type Registry struct {
	URL string

	fake     *srfake.Registry
	down     atomic.Bool
	requests atomic.Int64
}

// Start returns an empty registry, which stops when the test ends.
func Start(t testing.TB) *Registry {
	r := &Registry{fake: srfake.NewRegistry()}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

// ServeHTTP lets a test put the registry behind a server of its own.
func (r *Registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.requests.Add(1)
	if r.down.Load() {
		panic(http.ErrAbortHandler)
	}
	r.fake.Handler().ServeHTTP(w, request)
}

// Register adds the next version of a subject, and returns the schema's id.
func (r *Registry) Register(t testing.TB, subject string, kind sr.SchemaType, schema string, references ...Reference) int {
	t.Helper()
	id, _, err := r.fake.RegisterSchema(subject, sr.Schema{Type: kind, Schema: schema, References: references})
	require.NoError(t, err)
	return id
}

// Down makes the registry drop every connection. It keeps its address and its schemas.
func (r *Registry) Down() { r.down.Store(true) }

// Up undoes Down.
func (r *Registry) Up() { r.down.Store(false) }

// Requests counts the requests so far, also those that were dropped.
func (r *Registry) Requests() int { return int(r.requests.Load()) }

// Value puts the wire format's prefix before a payload. A Protobuf payload starts with its
// message indexes, which are one zero byte for a schema's first message.
func Value(id int, payload []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(id)), payload...) //nolint:gosec // Ids are small.
}
