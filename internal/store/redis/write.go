package redis

import (
	"context"
	_ "embed"
	"encoding/binary"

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
	//go:embed lua/apply_if.lua
	applyIfSource string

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

// Insert implements store.Driver.
func (d *Driver) Insert(ctx context.Context, shard int, in *store.Insertion) (store.Inserted, error) {
	args := make([]any, 0, 3*len(in.Heads)+2*len(in.Postings)+256)
	args = append(args, in.At)
	args = appendList(appendList(appendList(appendList(args, in.Identities), in.Heads), in.Bodies), in.Wanted)
	postings := map[bool][]any{}
	for i, posting := range in.Postings {
		rows := make([]byte, 0, 2*len(posting.Seqs))
		for _, row := range posting.Seqs {
			rows = binary.BigEndian.AppendUint16(rows, uint16(row)) //nolint:gosec // Below store.MaxWrite.
		}
		postings[posting.Sparse] = append(postings[posting.Sparse], in.Postings[i].Term[:], rows)
	}
	args = appendList(appendList(args, postings[false]), postings[true])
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
		heads = append(heads, row.Seq, append(appendStamp(make([]byte, 0, stampLength+len(row.Head)), row.CreatedAt, row.Version+1), row.Head...))
		if row.Body != nil {
			bodies = append(bodies, row.Seq, row.Body)
		}
	}
	args := append(make([]any, 0, 4*len(heads)), stamps)
	for _, list := range [][]any{heads, bodies, cellEdits(swap), sparseMembers(swap.Add), sparseMembers(swap.Remove)} {
		args = appendList(args, list)
	}
	return d.run(ctx, swapScript, shard, newCall(args).with(&swap.Effects))
}

// Apply implements store.Driver.
func (d *Driver) Apply(ctx context.Context, shard int, effects *store.Effects) error {
	_, err := d.Swap(ctx, shard, &store.Swap{Effects: *effects})
	return err
}

// ApplyIf implements store.Driver.
func (d *Driver) ApplyIf(ctx context.Context, shard int, table store.Table, key string, expected []byte, effects *store.Effects) (bool, error) {
	c := newCall(nil)
	c.args = []any{c.place(table), key, expected}
	reply, err := d.run(ctx, applyIfScript, shard, c.with(effects))
	return err == nil && reply[0] == 1, err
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
			if posting.Sparse {
				continue
			}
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

func sparseMembers(postings []store.Posting) (members []any) {
	for _, posting := range postings {
		if posting.Sparse {
			for _, seq := range posting.Seqs {
				members = append(members, append(appendCell(make([]byte, 0, cellLength+1), posting.Term, seq/runLength), byte(seq%runLength))) //nolint:gosec // Below 256.
			}
		}
	}
	return members
}
