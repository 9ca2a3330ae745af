package redis

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/redrive/redrive/internal/pacing"
	"github.com/redrive/redrive/internal/store"
)

const (
	replicaPatience = 5 * time.Second
	// A shard that is moving to another node is waited for so long.
	movePatience, movePause = 2 * time.Second, 50 * time.Millisecond
)

// durably runs a command on a shard's primary, and returns once every connected replica has all that the primary then had.
// It bypasses the cluster client, which would send a write again after a lost reply.
func (d *Driver) durably(ctx context.Context, shard int, queue func(goredis.Pipeliner)) error {
	return d.pastMoves(ctx, func() error {
		server, err := d.primaryOf(ctx, shard)
		if err != nil {
			return err
		}
		return d.onOneConnection(ctx, server, shard, queue)
	})
}

// pastMoves tries again while a shard is on its way to another node, where no command on several of its keys can run.
func (d *Driver) pastMoves(ctx context.Context, try func() error) error {
	for start := time.Now(); ; {
		err := try()
		cluster, isCluster := d.client.(*goredis.ClusterClient)
		if err == nil || !isCluster {
			return err
		}
		cluster.ReloadState(ctx)
		if !wasSentElsewhere(err) || time.Since(start) > movePatience || !pacing.Sleep(ctx, movePause) {
			return err
		}
	}
}

// errUnreplicated means that a write was made, and may not survive a failover.
var errUnreplicated = errors.New("the write has not reached every replica")

// wasSentElsewhere reports whether a node turned the command down without running it.
func wasSentElsewhere(err error) bool {
	_, isMoved := goredis.IsMovedError(err)
	_, isAsked := goredis.IsAskError(err)
	return (isMoved || isAsked || goredis.IsTryAgainError(err)) && !errors.Is(err, errUnreplicated)
}

// One connection cannot change its server midway, as an address can in a failover.
func (d *Driver) onOneConnection(ctx context.Context, server *goredis.Client, shard int, queue func(goredis.Pipeliner)) error {
	connection := server.Conn()
	defer connection.Close()
	pipe := connection.Pipeline()
	queue(pipe)
	if d.durabilityOutside {
		_, err := pipe.Exec(ctx)
		return err
	}
	info := pipe.Info(ctx, "replication")
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	// One that is still copying the data cannot answer, and would not be promoted.
	replicas := strings.Count(info.Val(), ",state=online,")
	if replicas == 0 {
		return nil
	}
	// Since Redis 7.2, WAIT covers only this connection's writes, and the command may have found that it had nothing to write.
	pipe.Eval(ctx, touchSource, []string{d.key(shard, store.Sequence)})
	confirmed := pipe.Do(ctx, "WAIT", replicas, replicaPatience.Milliseconds())
	if _, err := pipe.Exec(ctx); err != nil {
		return fmt.Errorf("%w: %w", errUnreplicated, err)
	}
	if count, _ := confirmed.Int(); count < replicas {
		return fmt.Errorf("%w: %d of the %d of %s confirmed it in %v", errUnreplicated, count, replicas, server.Options().Addr, replicaPatience)
	}
	return nil
}

// The first write needs no memory, which lets the second pass maxmemory.
const touchSource = `redis.call('HDEL', KEYS[1], '') return redis.call('HINCRBY', KEYS[1], 'waits', 1)`

// Confirm implements store.Driver.
func (d *Driver) Confirm(ctx context.Context, shard int, table store.Table, keys []string) ([][]byte, error) {
	var replies *goredis.SliceCmd
	err := d.durably(ctx, shard, func(pipe goredis.Pipeliner) { replies = pipe.HMGet(ctx, d.key(shard, table), keys...) })
	if err != nil {
		return nil, err
	}
	return valuesOf(replies)
}
