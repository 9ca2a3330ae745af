package redis

import (
	"context"
	_ "embed"
	"fmt"

	goredis "github.com/redis/go-redis/v9"

	"github.com/redrive/redrive/internal/store"
)

var (
	//go:embed lua/prelude.lua
	preludeSource string
	//go:embed lua/insert.lua
	insertSource string
	//go:embed lua/swap.lua
	swapSource string
	//go:embed lua/apply_if.lua
	applyIfSource string

	prelude = fmt.Sprintf("local SMALL_BODY = %d\n", store.SmallBody) + preludeSource

	insertScript  = goredis.NewScript(prelude + insertSource)
	swapScript    = goredis.NewScript(prelude + swapSource)
	applyIfScript = goredis.NewScript(prelude + applyIfSource)
)

// A stored head starts with a stamp: the stored time and the version, in hexadecimal.
const (
	stampTimeLength = 12
	stampLength     = 20
)

func appendStamp(to []byte, createdAt, version int64) []byte {
	return appendHex(appendHex(to, createdAt, stampTimeLength), version, stampLength-stampTimeLength)
}

func stamped(head []byte, createdAt, version int64) []byte {
	return append(appendStamp(make([]byte, 0, stampLength+len(head)), createdAt, version), head...)
}

// Insert implements store.Driver.
func (d *Driver) Insert(ctx context.Context, shard int, in *store.Insertion) (store.Inserted, error) {
	args := make([]any, 0, 3*len(in.Heads)+2*len(in.Postings)+256)
	args = append(args, in.At)
	args = append(appendList(args, in.Identities), len(in.Heads))
	for _, head := range in.Heads {
		args = append(args, stamped(head, in.At, in.Version))
	}
	args = appendList(appendList(args, in.Bodies), in.Wanted)
	args = appendPostings(args, in.Postings)
	args = append(args, 2*len(in.Aliases))
	for alias, row := range in.Aliases {
		args = append(args, alias, row)
	}
	reply, err := d.run(ctx, insertScript, shard, newCall(args).with(&in.Effects))
	if err != nil {
		return store.Inserted{}, err
	}
	if reply[0] == 0 {
		return store.Inserted{Taken: reply[1:]}, nil
	}
	return store.Inserted{FirstSeq: reply[1], At: reply[2]}, nil
}

// Swap implements store.Driver.
func (d *Driver) Swap(ctx context.Context, shard int, swap *store.Swap) ([]int64, error) {
	heads, stamps := make([]any, 0, 2*len(swap.Rows)), make([]byte, 0, stampLength*len(swap.Rows))
	var bodies []any
	for _, row := range swap.Rows {
		stamps = appendStamp(stamps, row.CreatedAt, row.Version)
		heads = append(heads, row.Seq, stamped(row.Head, row.CreatedAt, swap.Version))
		if row.Body != nil {
			bodies = append(bodies, row.Seq, row.Body)
		}
	}
	args := append(make([]any, 0, 4*len(heads)), stamps)
	for _, list := range [][]any{heads, bodies, cellEdits(swap)} {
		args = appendList(args, list)
	}
	return d.run(ctx, swapScript, shard, newCall(appendSparseMoves(args, swap)).with(&swap.Effects))
}

// ApplyIf implements store.Driver.
func (d *Driver) ApplyIf(ctx context.Context, shard int, table store.Table, key string, expected []byte, effects *store.Effects) (bool, error) {
	c := newCall(nil)
	c.args = []any{c.place(table), key, expected}
	reply, err := d.run(ctx, applyIfScript, shard, c.with(effects))
	return err == nil && reply[0] == 1, err
}
