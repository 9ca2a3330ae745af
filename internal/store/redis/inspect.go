package redis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	goredis "github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/redrive/redrive/internal/store"
)

const descriptionKey store.Table = "store"

// durableSettings are what Redis needs to have a write on disk before it answers.
var durableSettings = [][2]string{{"appendonly", "yes"}, {"appendfsync", "always"}, {"no-appendfsync-on-rewrite", "no"}}

// Inspect implements store.Driver.
func (d *Driver) Inspect(ctx context.Context, fresh []byte) (description []byte, run string, err error) {
	var mu sync.Mutex
	var runs []string
	err = d.eachPrimary(ctx, func(server *goredis.Client) error {
		run, err := d.inspectServer(ctx, server)
		mu.Lock()
		defer mu.Unlock()
		runs = append(runs, run)
		return err
	})
	if goredis.IsAuthError(err) {
		return nil, "", fmt.Errorf("%w: Redis refused the user or password in the store's URL: %w", store.ErrUnusable, err)
	}
	if err != nil {
		return nil, "", err
	}
	slices.Sort(runs)

	// This changes nothing, but a Redis that is read-only, or short of replicas or disk, refuses it.
	if err := d.client.HDel(ctx, d.key(0, store.Sequence), "").Err(); err != nil {
		return nil, "", err
	}
	key := d.key(0, descriptionKey)
	if description, err = d.client.Get(ctx, key).Bytes(); errors.Is(err, goredis.Nil) {
		if err = d.client.SetNX(ctx, key, fresh, 0).Err(); err == nil {
			description, err = d.client.Get(ctx, key).Bytes()
		}
	}
	return description, strings.Join(runs, " "), classify(err)
}

// eachPrimary is not go-redis's ForEachMaster, which includes a failed primary for as long as that stays down.
func (d *Driver) eachPrimary(ctx context.Context, do func(*goredis.Client) error) error {
	var group errgroup.Group
	seen := map[*goredis.Client]bool{}
	for shard := range store.MaxShards {
		server, err := d.primaryOf(ctx, shard)
		if err != nil {
			return errors.Join(err, group.Wait())
		}
		if !seen[server] {
			seen[server] = true
			group.Go(func() error { return do(server) })
		}
	}
	return group.Wait()
}

func (d *Driver) primaryOf(ctx context.Context, shard int) (*goredis.Client, error) {
	if cluster, isCluster := d.client.(*goredis.ClusterClient); isCluster {
		return cluster.MasterForKey(ctx, d.key(shard, headsKey))
	}
	return d.client.(*goredis.Client), nil //nolint:forcetypeassert // newClient makes only these two.
}

func (d *Driver) inspectServer(ctx context.Context, server *goredis.Client) (run string, err error) {
	info := server.InfoMap(ctx)
	if err := info.Err(); err != nil {
		return "", err
	}
	if _, isCluster := d.client.(*goredis.ClusterClient); !isCluster && info.Item("Cluster", "cluster_enabled") == "1" {
		return "", fmt.Errorf("%w: Redis at %s is part of a cluster; use redis+cluster://", store.ErrUnusable, server.Options().Addr)
	}
	var wrong []string
	if policy := info.Item("Memory", "maxmemory_policy"); strings.HasPrefix(policy, "allkeys-") {
		wrong = append(wrong, fmt.Sprintf(`"maxmemory-policy noeviction" (it is %s)`, policy))
	}
	if !d.durabilityOutside {
		settings, err := wrongSettings(ctx, server)
		if err != nil {
			return "", err
		}
		wrong = append(wrong, settings...)
	}
	if len(wrong) > 0 {
		return "", fmt.Errorf("%w: Redis at %s can forget letters; set %s",
			store.ErrUnusable, server.Options().Addr, strings.Join(wrong, " and "))
	}
	return info.Item("Server", "run_id") + info.Item("Replication", "master_replid"), nil
}

func wrongSettings(ctx context.Context, server *goredis.Client) (wrong []string, err error) {
	actual, err := server.ConfigGet(ctx, "*append*").Result()
	if goredis.HasErrorPrefix(err, "unknown") || goredis.IsPermissionError(err) {
		return nil, fmt.Errorf("%w: Redis at %s refuses CONFIG GET, so nothing shows that it has appendonly yes and appendfsync always; "+
			"allow that command or, if the service keeps every acknowledged write in another way, add ?durability=external to the URL",
			store.ErrUnusable, server.Options().Addr)
	}
	if err != nil {
		return nil, err
	}
	for _, setting := range durableSettings {
		if name, wanted := setting[0], setting[1]; actual[name] != wanted {
			wrong = append(wrong, fmt.Sprintf(`"%s %s" (it is %s)`, name, wanted, cmp.Or(actual[name], "not set")))
		}
	}
	return wrong, nil
}

// Room implements store.Driver. Without maxmemory, the limit is the machine's memory.
func (d *Driver) Room(ctx context.Context, shard int) (int64, error) {
	server, err := d.primaryOf(ctx, shard)
	if err != nil {
		return 0, err
	}
	info := server.InfoMap(ctx)
	if err := info.Err(); err != nil {
		return 0, err
	}
	number := func(name string) int64 {
		n, _ := strconv.ParseInt(info.Item("Memory", name), 10, 64)
		return n
	}
	limit := cmp.Or(number("maxmemory"), number("total_system_memory"))
	if limit == 0 {
		return math.MaxInt64, nil
	}
	reserve := max(limit/10, 1<<20)
	return limit - reserve - number("used_memory"), nil
}

func classify(err error) error {
	// Redis 6 wraps a script's error in text of its own.
	if err != nil && strings.Contains(err.Error(), "OOM command not allowed") {
		return fmt.Errorf("%w: Redis has reached maxmemory", store.ErrFull)
	}
	return err
}
