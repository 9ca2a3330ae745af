package store

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/redrive/redrive/internal/letter"
)

// ErrBadCursor means that a cursor did not come from this store.
var ErrBadCursor = errors.New("the cursor is not one that this store gave")

// A cursor holds the last sequence number that was examined in each shard.

// beforeNewest is beyond any sequence number: a shard holds fewer than 2^39 rows.
const beforeNewest = 1 << 39

func encodeCursor(seqs []int64) string {
	var raw []byte
	for _, seq := range seqs {
		raw = binary.AppendVarint(raw, seq)
	}
	return base64.RawURLEncoding.EncodeToString(raw)
}

func decodeCursor(cursor string, oldestFirst bool, shards int) ([]int64, error) {
	if cursor == "" && oldestFirst {
		return make([]int64, shards), nil
	}
	if cursor == "" {
		return slices.Repeat([]int64{beforeNewest}, shards), nil
	}
	raw, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil {
		return nil, ErrBadCursor
	}
	var seqs []int64
	for len(raw) > 0 {
		seq, length := binary.Varint(raw)
		if length <= 0 || seq < 0 || seq > beforeNewest {
			return nil, ErrBadCursor
		}
		seqs, raw = append(seqs, seq), raw[length:]
	}
	if len(seqs) != shards {
		return nil, ErrBadCursor
	}
	return seqs, nil
}

// CursorFrom returns a cursor from which an oldest-first list has every letter that was stored at or after a time.
// It may have older ones too, where an import has left gaps in the ids.
func (r *Repository) CursorFrom(ctx context.Context, from letter.Instant) (string, error) {
	lay, err := r.layout(ctx)
	if err != nil {
		return "", err
	}
	seqs := make([]int64, len(lay.shards))
	err = lay.each(func(s *shard) (err error) {
		seqs[s.number], err = s.lastBefore(ctx, from)
		return driverError("find a time", err)
	})
	return encodeCursor(seqs), err
}

// lastBefore searches by parts, since stored time never runs backwards in a shard.
func (s *shard) lastBefore(ctx context.Context, at letter.Instant) (seq int64, err error) {
	const parts = 16
	span, err := s.lastSeq(ctx)
	for step := int64(0); err == nil && step != 1 && span > 0; span = step {
		step = (span + parts - 1) / parts
		probes := make([]int64, parts)
		for i := range probes {
			probes[i] = seq + int64(i+1)*step
		}
		var rows []Row
		rows, err = s.driver.Rows(ctx, s.number, probes, StatusOnly)
		for _, row := range rows {
			if len(row.Head) > 0 && letter.Instant(row.CreatedAt) < at {
				seq = row.Seq
			}
		}
	}
	return seq, err
}
