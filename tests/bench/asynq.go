//go:build real

package main

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/hibiken/asynq"

	"github.com/redrive/redrive/tests/workload"
)

// asynq keeps no more than this.
const archiveLength = 9_999

// asynqArchive has tasks fail for good. Each holds a value and its trace, and so less than a letter does.
func (b *bench) asynqArchive() result {
	c := b.newContender(true)
	defer c.stop()
	redis := asynq.RedisClientOpt{Addr: c.redis.Address}
	client, inspector := asynq.NewClient(redis), asynq.NewInspector(redis)
	defer client.Close()
	defer inspector.Close()
	for n := range archiveLength {
		must(client.Enqueue(asynq.NewTask("order", workload.Order(n, 1024)), asynq.TaskID(strconv.Itoa(n)), asynq.MaxRetry(0)))
	}
	server := asynq.NewServer(redis, asynq.Config{LogLevel: asynq.FatalLevel})
	check(server.Start(asynq.HandlerFunc(func(ctx context.Context, _ *asynq.Task) error {
		id, _ := asynq.GetTaskID(ctx)
		return errors.New(workload.StandardFailure(must(strconv.Atoi(id))).Stack)
	})))
	c.stored = func() int64 { return int64(must(inspector.GetQueueInfo("default")).Archived) }
	await(100*time.Millisecond, func() bool { return c.stored() == archiveLength })
	server.Shutdown()
	return c.finish(archiveLength, 0)
}

func (b *bench) memory() {
	t := newTable("Redis bytes for each letter", "Letters", "Plain", "asynq's archive", "Redrive", "Share of plain", "Share of asynq")
	topics, remove := b.fill(standardBacklog(archiveLength, 6))
	defer remove()
	plain, archive := timeIntake(b.startPlainIntake("plain-intake", topics), archiveLength).redisBytes, b.asynqArchive().redisBytes
	own := timeIntake(b.startIntake("redis", topics), archiveLength).redisBytes
	t.row(archiveLength, plain, archive, own, ratio(own, plain), ratio(own, archive))
	check(t.Flush())
}
