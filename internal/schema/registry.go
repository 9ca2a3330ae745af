// Package schema decodes Avro, Protobuf and JSON Schema values to JSON, through a
// Confluent-compatible schema registry. Its errors quote nothing of a value.
package schema

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/redrive/redrive/internal/format"
)

const (
	cachedSchemas = 1000
	// The time for a schema and all that it refers to.
	fetchTimeout = 5 * time.Second
)

// ErrUnavailable means that the registry is down or refuses, and says nothing about the value.
var ErrUnavailable = errors.New("the schema registry is unavailable")

var (
	errNoPrefix  = errors.New("the value does not start with a schema id")
	errUnknownID = errors.New("the registry has no schema with the value's id")
)

// Config says where the registry is. The URL may have a path.
type Config struct {
	URL, User, Password string
	TLS                 *tls.Config
}

// Decoded is a value in a form to read and search.
type Decoded struct {
	// Type is avro, protobuf or json.
	Type string
	JSON []byte
}

// Registry is safe for concurrent use. Nothing of it runs between calls.
type Registry struct {
	client  *sr.Client
	schemas *lru.Cache[uint32, *compiled]
	// Fetches take turns, so callers share one request for an id, and one timeout in an outage.
	turn     chan struct{}
	failures *failures
	timeout  time.Duration
}

type compiled struct {
	kind   string
	decode func(payload []byte) ([]byte, error)
}

// NewRegistry checks the URL, and does no I/O.
func NewRegistry(c Config) (*Registry, error) {
	client, err := newClient(c)
	if err != nil {
		return nil, err
	}
	schemas, err := lru.New[uint32, *compiled](cachedSchemas)
	if err != nil {
		return nil, err
	}
	return &Registry{client: client, schemas: schemas, turn: make(chan struct{}, 1), failures: &failures{now: time.Now}, timeout: fetchTimeout}, nil
}

// Decode reads a value in Confluent's wire format. The result shares no memory with it.
func (r *Registry) Decode(ctx context.Context, value []byte) (Decoded, error) {
	id, found := format.SchemaID(value)
	if !found {
		return Decoded{}, errNoPrefix
	}
	schema, err := r.schema(ctx, id)
	if err != nil {
		return Decoded{}, err
	}
	_, payload := format.SplitSchemaID(value)
	text, err := schema.decode(payload)
	if err != nil {
		return Decoded{}, fmt.Errorf("decode with %s schema %d: %w", schema.kind, id, err)
	}
	return Decoded{Type: schema.kind, JSON: text}, nil
}

func (r *Registry) schema(ctx context.Context, id uint32) (*compiled, error) {
	if schema, err := r.remembered(id); schema != nil || err != nil {
		return schema, err
	}
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if schema, err := r.remembered(id); schema != nil || err != nil {
		return schema, err
	}
	schema, err := r.load(ctx, id)
	switch {
	case err == nil:
		r.schemas.Add(id, schema)
	case ctx.Err() != nil:
		// That one caller gave up says nothing about the registry.
		return nil, ctx.Err()
	default:
		r.failures.remember(id, err)
	}
	return schema, err
}

func (r *Registry) remembered(id uint32) (*compiled, error) {
	if schema, cached := r.schemas.Get(id); cached {
		return schema, nil
	}
	return nil, r.failures.recall(id)
}

func (r *Registry) load(ctx context.Context, id uint32) (*compiled, error) {
	fetchCtx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	root, err := r.client.SchemaByID(fetchCtx, int(id))
	if err != nil {
		return nil, classify(err, errUnknownID)
	}
	if root.Type == sr.TypeJSON {
		return &compiled{"json", decodeJSON}, nil
	}
	references := references{client: r.client, done: map[sr.SchemaReference]bool{}}
	if err := references.fetch(fetchCtx, root); err != nil {
		return nil, err
	}
	var schema *compiled
	if root.Type == sr.TypeProtobuf {
		schema, err = compileProtobuf(ctx, root.Schema, references.sources)
	} else {
		schema, err = compileAvro(root.Schema, references.sources)
	}
	if err != nil {
		return nil, fmt.Errorf("compile schema %d: %w", id, err)
	}
	return schema, nil
}

// Ping asks for a schema, as Decode does, and so needs no further permission. That there is none is an answer too.
func (r *Registry) Ping(ctx context.Context) error {
	if _, err := r.client.SchemaByID(ctx, 1); err != nil {
		return classify(err, nil)
	}
	return nil
}
