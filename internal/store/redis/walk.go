package redis

import (
	"context"
	"fmt"
	"strconv"

	goredis "github.com/redis/go-redis/v9"

	"github.com/redrive/redrive/internal/store"
)

const walkStep = 1000

// EachEntry implements store.Driver. It visits each field that is there throughout once, unless the hash shrinks meanwhile.
func (d *Driver) EachEntry(ctx context.Context, shard int, name store.Table, visit func(fieldsAndValues []string) error) error {
	for cursor := uint64(0); ; {
		pairs, next, err := d.client.HScan(ctx, d.key(shard, name), cursor, "", walkStep).Result()
		if err == nil {
			err = visit(pairs)
		}
		if cursor = next; err != nil || next == 0 {
			return err
		}
	}
}

// EachRow implements store.Driver.
func (d *Driver) EachRow(ctx context.Context, shard int, visit func(seqs []int64) error) error {
	return d.EachEntry(ctx, shard, headsKey, func(pairs []string) (err error) {
		seqs := make([]int64, len(pairs)/2)
		for i := range seqs {
			if seqs[i], err = strconv.ParseInt(pairs[2*i], 10, 64); err != nil {
				return fmt.Errorf("%w: a row's number: %w", store.ErrCorrupt, err)
			}
		}
		return visit(seqs)
	})
}

// EachPosting implements store.Driver.
func (d *Driver) EachPosting(ctx context.Context, shard int, visit func([]store.Posting) error) error {
	err := d.EachEntry(ctx, shard, firstsKey, func(pairs []string) error {
		postings := make([]store.Posting, len(pairs)/2)
		for i := range postings {
			seq, _ := strconv.ParseInt(pairs[2*i+1], 10, 64)
			postings[i] = store.Posting{Seqs: []int64{seq}, Sparse: true}
			copy(postings[i].Term.Subject(), pairs[2*i])
		}
		return visit(postings)
	})
	for from := "-"; err == nil; {
		var members []string
		members, err = d.client.ZRangeArgs(ctx, goredis.ZRangeArgs{Key: d.key(shard, indexKey), Start: from, Stop: "+", ByLex: true, Count: walkStep / 10}).Result()
		if err != nil || len(members) == 0 {
			return err
		}
		postings := make([]store.Posting, len(members))
		for i, member := range members {
			if postings[i], err = postingOf(member); err != nil {
				return fmt.Errorf("%w; remove it with ZREM %s %+q", err, d.key(shard, indexKey), member)
			}
		}
		err, from = visit(postings), "("+members[len(members)-1]
	}
	return err
}
