package redis

import (
	"context"
	"strconv"
	"unsafe"

	goredis "github.com/redis/go-redis/v9"

	"github.com/redrive/redrive/internal/store"
)

// Rows implements store.Driver.
func (d *Driver) Rows(ctx context.Context, shard int, seqs []int64, part store.Part) ([]store.Row, error) {
	fields := fieldsOf(seqs)
	// Heads go first, with no transaction, which a full Redis would refuse. A body that is newer than
	// its head does no harm: it only has more failures, and a change to the old head is refused.
	pipe := d.client.Pipeline()
	heads := pipe.HMGet(ctx, d.key(shard, headsKey), fields...)
	var bodies *goredis.SliceCmd
	if part == store.Whole {
		bodies = pipe.HMGet(ctx, d.key(shard, bodiesKey), fields...)
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	rows := make([]store.Row, len(seqs))
	for i, head := range heads.Val() {
		rows[i].Seq = seqs[i]
		readHead(&rows[i], bytesOf(head))
		if bodies != nil {
			rows[i].Body = bytesOf(bodies.Val()[i])
		}
	}
	if bodies != nil {
		return rows, d.addLargeBodies(ctx, shard, rows)
	}
	return rows, nil
}

func (d *Driver) addLargeBodies(ctx context.Context, shard int, rows []store.Row) error {
	var lacking []*store.Row
	var seqs []int64
	for i := range rows {
		if row := &rows[i]; row.Head != nil && row.Body == nil {
			lacking, seqs = append(lacking, row), append(seqs, row.Seq)
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	bodies, err := d.Get(ctx, shard, largeBodiesKey, fieldsOf(seqs))
	for i, body := range bodies {
		lacking[i].Body = body
	}
	return err
}

// SmallBodies implements store.Driver.
func (d *Driver) SmallBodies(ctx context.Context, shard int, seqs []int64) ([][]byte, error) {
	return d.Get(ctx, shard, bodiesKey, fieldsOf(seqs))
}

func fieldsOf(seqs []int64) []string {
	fields := make([]string, len(seqs))
	for i, seq := range seqs {
		fields[i] = strconv.FormatInt(seq, 10)
	}
	return fields
}

// readHead passes on a head whose stamp is damaged as an empty one, which the repository reports.
func readHead(row *store.Row, head []byte) {
	if len(head) < stampLength {
		row.Head = head[:0]
		return
	}
	var timeErr, versionErr error
	row.CreatedAt, timeErr = strconv.ParseInt(string(head[:stampTimeLength]), 16, 64)
	row.Version, versionErr = strconv.ParseInt(string(head[stampTimeLength:stampLength]), 16, 64)
	if row.Head = head[stampLength:]; timeErr != nil || versionErr != nil {
		row.Head = head[:0]
	}
}

// Get implements store.Driver.
func (d *Driver) Get(ctx context.Context, shard int, table store.Table, keys []string) ([][]byte, error) {
	return valuesOf(d.client.HMGet(ctx, d.key(shard, table), keys...))
}

func valuesOf(command *goredis.SliceCmd) ([][]byte, error) {
	replies, err := command.Result()
	values := make([][]byte, len(replies))
	for i, reply := range replies {
		values[i] = bytesOf(reply)
	}
	return values, err
}

// All implements store.Driver.
func (d *Driver) All(ctx context.Context, shard int, table store.Table) (map[string]string, error) {
	return d.client.HGetAll(ctx, d.key(shard, table)).Result()
}

func bytesOf(reply any) []byte {
	if text, found := reply.(string); found {
		return unsafe.Slice(unsafe.StringData(text), len(text)) //nolint:gosec // What a driver returns is only read.
	}
	return nil
}
