package config

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/redrive/redrive/internal/queue/cloud"
)

// CloudEndpoint is an account or a broker that gocloud.dev reaches.
type CloudEndpoint struct {
	Name string `yaml:"name"`
	// URL is gocloud.dev's for a queue or a topic there, less that one's name.
	URL string `yaml:"url"`
	// Sources are the dead-letter queues or subscriptions to read, by name.
	Sources      List `yaml:"sources"`
	Destinations List `yaml:"destinations"`
}

// OpenCloud returns the endpoint, with the driver for its URL's scheme.
func OpenCloud(ctx context.Context, e CloudEndpoint, openers map[string]cloud.Opener, log *slog.Logger) (*cloud.Endpoint, error) {
	if e.Name == "" {
		return nil, errors.New(`a cloud endpoint needs a "name"`)
	}
	// The URL is never quoted, since it may hold a password.
	location, err := url.Parse(e.URL)
	if err != nil || openers[location.Scheme] == nil {
		return nil, fmt.Errorf("endpoint %s: url must be valid, and in this program start with %s://",
			e.Name, strings.Join(slices.Sorted(maps.Keys(openers)), "://, "))
	}
	driver, err := openers[location.Scheme](ctx, location)
	if err != nil {
		return nil, fmt.Errorf("endpoint %s: %w", e.Name, err)
	}
	if slices.ContainsFunc(e.Sources, func(source string) bool { return !driver.IsName(source) || strings.Contains(source, "*") }) {
		return nil, errors.Join(fmt.Errorf("endpoint %s: sources are exact names, with no * and no URL", e.Name), driver.Close())
	}
	return cloud.NewEndpoint(cloud.Config{Name: e.Name, Sources: e.Sources, Destinations: e.Destinations}, driver, log), nil
}
