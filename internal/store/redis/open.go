// Package redis keeps a store in Redis: on one server, behind Sentinel, or in a cluster.
package redis

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/redrive/redrive/internal/store"
)

// This many shards divide evenly among 2, 3, 4, 6, 8 or 12 primaries.
const clusterShards = 24

var validPrefix = regexp.MustCompile(`^[\w.:-]+$`)

// Driver implements store.Driver.
type Driver struct {
	client            goredis.UniversalClient
	prefix            string
	durabilityOutside bool
}

// Open reads a redis://, redis+cluster:// or redis+sentinel:// URL, or the same with rediss.
// It does not connect. Besides go-redis's options, the URL takes durability, prefix and shards.
func Open(location *url.URL) (*store.Repository, error) {
	u := *location
	scheme, topology, _ := strings.Cut(u.Scheme, "+")
	query := u.Query()
	option := func(name, fallback string) string {
		defer query.Del(name)
		if query.Has(name) {
			return query.Get(name)
		}
		return fallback
	}

	d := &Driver{prefix: option("prefix", "redrive")}
	if !validPrefix.MatchString(d.prefix) {
		return nil, errors.New("prefix may hold only letters, digits and _ . : -")
	}
	switch option("durability", "aof") {
	case "aof":
	case "external":
		d.durabilityOutside = true
	default:
		return nil, errors.New(`durability must be "external", or left out`)
	}
	defaultShards := 1
	if topology == "cluster" {
		defaultShards = clusterShards
	}
	shards, err := strconv.Atoi(option("shards", strconv.Itoa(defaultShards)))
	if err != nil || shards < 1 || shards > store.MaxShards {
		return nil, fmt.Errorf("shards must be a number from 1 to %d", store.MaxShards)
	}

	// A write whose reply was lost must be reported as unknown. Sent again, it would look refused.
	query.Set("max_retries", "-1")
	// Under appendfsync always, a large batch on a slow disk takes longer than go-redis waits.
	query.Set("read_timeout", option("read_timeout", "15s"))
	u.Scheme, u.RawQuery = scheme, query.Encode()
	if d.client, err = newClient(topology, u.String()); err != nil {
		return nil, err
	}
	return store.New(d, shards), nil
}

func newClient(topology, location string) (goredis.UniversalClient, error) {
	switch topology {
	case "":
		options, err := goredis.ParseURL(location)
		if err != nil {
			return nil, err
		}
		options.ContextTimeoutEnabled, options.DialerRetries = true, 1
		return goredis.NewClient(options), nil
	case "cluster":
		options, err := goredis.ParseClusterURL(location)
		if err != nil {
			return nil, err
		}
		// Nothing else tells a process that only reads of a failover.
		options.ContextTimeoutEnabled, options.DialerRetries, options.ClusterStateReloadInterval = true, 1, 2*time.Second
		return goredis.NewClusterClient(options), nil
	case "sentinel":
		options, err := goredis.ParseFailoverURL(location)
		if err != nil {
			return nil, err
		}
		if options.MasterName == "" {
			return nil, errors.New("a Sentinel URL needs ?master_name=")
		}
		options.ContextTimeoutEnabled, options.DialerRetries = true, 1
		return goredis.NewFailoverClient(options), nil
	default:
		return nil, fmt.Errorf("%q is neither cluster nor sentinel", topology)
	}
}

// Close implements store.Driver.
func (d *Driver) Close() error { return d.client.Close() }
