package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redrive/redrive/internal/format"
	"github.com/redrive/redrive/internal/glob"
	"github.com/redrive/redrive/internal/post"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/queue/webhook"
	"github.com/redrive/redrive/internal/retry"
)

const (
	defaultCallbackTimeout = 10 * time.Second
	maxCallbackTimeout     = 5 * time.Minute
)

// NewCallback returns the callback.
func NewCallback(e HTTPEndpoint) (queue.Target, error) {
	if e.Name == "" {
		return nil, errors.New(`an HTTP endpoint needs a "name", for routes to name it by`)
	}
	receiver, err := post.NewReceiver(e.URL, e.Secret, e.Headers)
	if e.Timeout < 0 || e.Timeout > maxCallbackTimeout {
		err = fmt.Errorf("timeout may be at most %v", maxCallbackTimeout)
	}
	if err != nil {
		return nil, fmt.Errorf("endpoint %s: %w", e.Name, err)
	}
	return webhook.New(receiver, cmp.Or(e.Timeout, defaultCallbackTimeout)), nil
}

// NewResolver returns the routes, checked against the endpoints that exist.
func NewResolver(c *Config, targets map[string]queue.Target) (*retry.Resolver, error) {
	resolver := &retry.Resolver{Targets: targets}
	for i, route := range c.Routes {
		if route.To == (Destination{}) && route.Partitioner == "" {
			return nil, fmt.Errorf(`route %d has no "to"`, i+1)
		}
		partitioner, err := ParsePartitioner(route.Partitioner)
		if err := cmp.Or(err, route.To.check(targets)); err != nil {
			return nil, fmt.Errorf("route %d: %w", i+1, err)
		}
		resolver.Routes = append(resolver.Routes, retry.Route{
			Endpoint: glob.New(route.Endpoint...), Topic: glob.New(route.Topic...), Service: glob.New(route.Service...),
			Source: glob.New(route.Source...),
			To:     retry.Destination(route.To), Partitioner: partitioner,
		})
	}
	return resolver, nil
}

// ParsePartitioner takes no name for the default.
func ParsePartitioner(name string) (queue.Partitioner, error) {
	partitioner := queue.Partitioner(strings.ToLower(strings.ReplaceAll(name, "-", "")))
	if !slices.Contains([]queue.Partitioner{"", queue.Murmur2, queue.FNV1a, queue.CRC32}, partitioner) {
		return "", fmt.Errorf("partitioner %q is not one of murmur2, fnv1a and crc32", name)
	}
	return partitioner, nil
}

func (d Destination) check(targets map[string]queue.Target) error {
	switch {
	case d.Endpoint != "" && targets[d.Endpoint] == nil:
		return fmt.Errorf("there is no endpoint %q", d.Endpoint)
	case d.Endpoint == "" && targets[d.Topic] != nil:
		return fmt.Errorf("%[1]s is an endpoint; write to: {endpoint: %[1]s}, with a topic if you mean one", d.Topic)
	default:
		return nil
	}
}

// FormatSet returns the built-in formats and those of the config.
func FormatSet(c *Config) (*format.Set, error) {
	custom := make([]format.Format, len(c.Formats))
	for i, f := range c.Formats {
		switch {
		case !slices.Contains([]string{"", "decimal", "binary"}, f.Numbers):
			return nil, fmt.Errorf("format %d: numbers must be decimal or binary", i+1)
		case f.Topic+f.Type+f.Message+f.Stack == "":
			return nil, fmt.Errorf("format %d needs the name of at least one header: topic, type, message or stack", i+1)
		}
		custom[i] = format.Format{
			Name:  cmp.Or(f.Name, "custom"),
			Topic: f.Topic, Partition: f.Partition, Offset: f.Offset, Service: f.Service, BinaryNumbers: f.Numbers == "binary",
			Failures: []format.FailureHeaders{{Type: f.Type, Message: f.Message, Stack: f.Stack}},
			Strip:    f.Strip,
		}
	}
	return format.NewSet(custom...), nil
}
