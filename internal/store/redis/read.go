package redis

import (
	"context"
	_ "embed"
	"fmt"
	"strconv"
	"unsafe"

	goredis "github.com/redis/go-redis/v9"

	"github.com/redrive/redrive/internal/store"
)

var (
	//go:embed lua/scan.lua
	scanSource string
	scanScript = goredis.NewScript(scanSource)
)

// A cell is a term and a run of sequence numbers; lua/prelude.lua describes the index.
const (
	runLength  = 256
	termLength = len(store.Term{})
	cellLength = termLength + 8
)

func cell(term store.Term, run int64) string { return string(appendCell(nil, term, run)) }

func appendCell(to []byte, term store.Term, run int64) []byte {
	return appendHex(append(to, term[:]...), run, 8)
}

// appendHex is fmt's %0*x, at a tenth of the cost.
func appendHex(to []byte, n int64, digits int) []byte {
	for shift := 4 * (digits - 1); shift >= 0; shift -= 4 {
		to = append(to, "0123456789abcdef"[n>>shift&0xf])
	}
	return to
}

// Scan implements store.Driver.
func (d *Driver) Scan(ctx context.Context, shard int, r store.Range) ([]int64, error) {
	// This sorts after every hexadecimal digit.
	const pastRuns = "g"
	command := "ZREVRANGEBYLEX"
	if r.Ascending {
		command = "ZRANGEBYLEX"
	}
	args := []any{command, cellLength, r.Limit}
	for _, term := range r.Terms {
		if run := r.Beyond / runLength; r.Ascending {
			args = append(args, "["+cell(term, run), "("+string(term[:])+pastRuns)
		} else {
			args = append(args, "("+cell(term, run+1), "["+string(term[:]))
		}
	}
	members, err := scanScript.Run(ctx, d.client, []string{d.key(shard, indexKey)}, args...).StringSlice()
	if err != nil {
		return nil, err
	}
	var seqs []int64
	for _, member := range members {
		run, err := strconv.ParseInt(member[termLength:cellLength], 16, 64)
		if err != nil {
			return nil, fmt.Errorf("%w: an index entry: %w", store.ErrCorrupt, err)
		}
		for _, slot := range []byte(member[cellLength:]) {
			seqs = append(seqs, run*runLength+int64(slot))
		}
	}
	return seqs, nil
}

// Rows implements store.Driver.
func (d *Driver) Rows(ctx context.Context, shard int, seqs []int64, part store.Part) ([]store.Row, error) {
	fields := make([]string, len(seqs))
	for i, seq := range seqs {
		fields[i] = strconv.FormatInt(seq, 10)
	}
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
	return rows, nil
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
	replies, err := d.client.HMGet(ctx, d.key(shard, table), keys...).Result()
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
