package config

import (
	"cmp"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/redrive/redrive/internal/schema"
	"github.com/redrive/redrive/internal/search"
)

// SchemaRegistry is a Confluent-compatible one. In YAML it may be a URL alone.
type SchemaRegistry struct {
	URL string `yaml:"url"`
	// Key and Secret are the user and the password.
	Key    string `yaml:"key"`
	Secret string `yaml:"secret"`
	TLS    TLS    `yaml:"tls"`
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (r *SchemaRegistry) UnmarshalYAML(node *yaml.Node) error {
	type fields SchemaRegistry
	return decodeShortOrLong(node, &r.URL, (*fields)(r))
}

// Registries returns each endpoint's schema registry, and the shared one.
func Registries(c *Config) (search.Registries, error) {
	all := map[string]SchemaRegistry{"": c.SchemaRegistry}
	for _, e := range c.Endpoints.Kafka {
		all[cmp.Or(e.Name, DefaultEndpoint)] = e.SchemaRegistry
	}
	registries := search.Registries{}
	for endpoint, r := range all {
		if r == (SchemaRegistry{}) {
			continue
		}
		tls, err := r.TLS.load()
		if err == nil {
			registries[endpoint], err = schema.NewRegistry(schema.Config{URL: r.URL, User: r.Key, Password: r.Secret, TLS: tls})
		}
		if err != nil && endpoint != "" {
			return nil, fmt.Errorf("endpoint %s: schemaRegistry: %w", endpoint, err)
		} else if err != nil {
			return nil, fmt.Errorf("schemaRegistry: %w", err)
		}
	}
	return registries, nil
}
