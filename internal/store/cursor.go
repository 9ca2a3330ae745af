package store

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"slices"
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
