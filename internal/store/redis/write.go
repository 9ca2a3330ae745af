package redis

import (
	"context"
	_ "embed"
	"encoding/binary"
	"fmt"
	"slices"

	goredis "github.com/redis/go-redis/v9"

	"github.com/redrive/redrive/internal/store"
)

var (
	//go:embed lua/prelude.lua
	prelude string
	//go:embed lua/insert.lua
	insertSource string
	//go:embed lua/swap.lua
	swapSource string
	//go:embed lua/exchange.lua
	exchangeSource string

	insertScript   = goredis.NewScript(prelude + insertSource)
	swapScript     = goredis.NewScript(prelude + swapSource)
	exchangeScript = goredis.NewScript(exchangeSource)
)

// A stored head starts with a stamp: the stored time and the version, in hexadecimal.
const (
	stampFormat     = "%012x%08x"
	stampTimeLength = 12
	stampLength     = 20
)

// Insert implements store.Driver.
func (d *Driver) Insert(ctx context.Context, shard int, in *store.Insertion) (store.Inserted, error) {
	args := make([]any, 0, 3*len(in.Heads)+2*len(in.Postings)+256)
	args = append(args, in.At)
	args = appendList(appendList(appendList(args, in.Identities), in.Heads), in.Bodies)
	args = append(args, 2*len(in.Postings))
	for i, posting := range in.Postings {
		rows := make([]byte, 0, 2*len(posting.Seqs))
		for _, row := range posting.Seqs {
			rows = binary.BigEndian.AppendUint16(rows, uint16(row)) //nolint:gosec // Below store.MaxWrite.
		}
		args = append(args, in.Postings[i].Term[:], rows)
	}
	args = append(args, 2*len(in.Aliases))
	for alias, row := range in.Aliases {
		args = append(args, alias, row)
	}
	reply, err := d.run(ctx, insertScript, shard, args, &in.Effects)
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
	var seqs, stamps, heads, bodies []any
	for _, row := range swap.Rows {
		seqs = append(seqs, row.Seq)
		stamps = append(stamps, fmt.Sprintf(stampFormat, row.CreatedAt, row.Version))
		heads = append(heads, row.Seq, append(fmt.Appendf(nil, stampFormat, row.CreatedAt, row.Version+1), row.Head...))
		if row.Body != nil {
			bodies = append(bodies, row.Seq, row.Body)
		}
	}
	var args []any
	for _, list := range [][]any{seqs, stamps, heads, bodies, cellEdits(swap)} {
		args = appendList(args, list)
	}
	return d.run(ctx, swapScript, shard, args, &swap.Effects)
}

// Apply implements store.Driver.
func (d *Driver) Apply(ctx context.Context, shard int, effects *store.Effects) error {
	_, err := d.Swap(ctx, shard, &store.Swap{Effects: *effects})
	return err
}

// Exchange implements store.Driver.
func (d *Driver) Exchange(ctx context.Context, shard int, table store.Table, key string, old, value []byte) (bool, error) {
	replaced, err := exchangeScript.Run(ctx, d.client, []string{d.key(shard, table)}, key, old, value).Bool()
	return replaced, classify(err)
}

// cellEdits lists each cell that changes, with the slots that enter it and those that leave it.
func cellEdits(swap *store.Swap) []any {
	type cellID struct {
		term store.Term
		run  int64
	}
	slots := map[cellID][2][]byte{}
	for direction, postings := range [][]store.Posting{swap.Add, swap.Remove} {
		for _, posting := range postings {
			for _, seq := range posting.Seqs {
				id := cellID{posting.Term, seq / runLength}
				edit := slots[id]
				edit[direction] = append(edit[direction], byte(seq%runLength)) //nolint:gosec // Below 256.
				slots[id] = edit
			}
		}
	}
	edits := make([]any, 0, 3*len(slots))
	for id, edit := range slots {
		edits = append(edits, cell(id.term, id.run), edit[0], edit[1])
	}
	return edits
}

func (d *Driver) run(ctx context.Context, script *goredis.Script, shard int, args []any, effects *store.Effects) ([]int64, error) {
	tables := slices.Clone(scriptKeys)
	args = appendTables(args, &tables, effects.Puts)
	args = appendTables(args, &tables, effects.Adds)
	keys := make([]string, len(tables))
	for i, table := range tables {
		keys[i] = d.key(shard, table)
	}
	reply, err := script.Run(ctx, d.client, keys, args...).Int64Slice()
	return reply, classify(err)
}

func appendList[T any](args []any, items []T) []any {
	args = append(args, len(items))
	for _, item := range items {
		args = append(args, item)
	}
	return args
}

func appendTables[V any](args []any, keys *[]store.Table, tables map[store.Table]map[string]V) []any {
	args = append(args, len(tables))
	for table, values := range tables {
		*keys = append(*keys, table)
		args = append(args, len(*keys), 2*len(values))
		for field, value := range values {
			args = append(args, field, value)
		}
	}
	return args
}
