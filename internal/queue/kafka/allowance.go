package kafka

import (
	"cmp"
	"math/rand/v2"
	"reflect"
	"slices"
	"time"

	"github.com/IBM/sarama"
)

// Kafka limits a fetch by compressed bytes, and sarama unpacks a whole answer at once. The dead
// letters of one outage can shrink five hundred times. So each partition's backlog is approached
// with small fetches, which grow only as far as what came out of them allows.

const (
	minFetchBytes, maxPackedBytes = 32 << 10, 4 << 20

	// Each partition in a request costs time, and few fit in a small answer. So while there is a backlog, a fetch
	// names one partition for so many bytes of its limit, and the others only so often.
	bytesPerPartition = 2 << 10
	askEvery          = 100 * time.Millisecond
)

// pickFetch chooses the partitions of one fetch, and its limit. Any of them may fill the answer, so
// those that are behind take turns, each together with those that have about its allowance.
func pickFetch(partitions []*partition, now time.Time) (picked []*partition, limit int32) {
	if i := slices.IndexFunc(partitions, func(p *partition) bool { return p.isSuspect }); i >= 0 {
		// A broker always gives one batch, however low the limit.
		return partitions[i : i+1], 1
	}
	behind := slices.DeleteFunc(slices.Clone(partitions), func(p *partition) bool { return p.allowance == 0 })
	if len(behind) == 0 {
		return partitions, minFetchBytes
	}
	limit = behind[rand.IntN(len(behind))].allowance //nolint:gosec // Only to take turns.
	return fewOf(slices.DeleteFunc(slices.Clone(partitions), func(p *partition) bool {
		return p.allowance != 0 && (p.allowance < limit || p.allowance > 2*limit)
	}), int(limit/bytesPerPartition), now), limit
}

// fewOf keeps so many of the partitions that are behind, and all that have not been asked for lately.
func fewOf(partitions []*partition, few int, now time.Time) []*partition {
	if len(partitions) <= few {
		return partitions
	}
	rand.Shuffle(len(partitions), reflect.Swapper(partitions))
	return slices.DeleteFunc(partitions, func(p *partition) bool {
		if p.allowance != 0 && few > 0 {
			few--
			return false
		}
		return now.Sub(p.askedAt) < askEvery
	})
}

func (p *partition) fetchBytes() int32 { return max(p.allowance, minFetchBytes) }

// learn sets a partition's allowance from an answer to a fetch with the limit, which unpacked to so many bytes.
func (p *partition) learn(block *sarama.FetchResponseBlock, limit int32, unpacked int) {
	isCompressed := func(r *sarama.Records) bool {
		return r.RecordBatch == nil || r.RecordBatch.Codec != sarama.CompressionNone
	}
	switch {
	case block == nil:
	case p.next.Offset >= block.LastStableOffset:
		p.allowance = 0
	case len(block.RecordsSet) == 0 || unpacked == 0:
		p.allowance = p.fetchBytes()
	case !slices.ContainsFunc(block.RecordsSet, isCompressed):
		p.allowance = maxBatchBytes
	default:
		limit = min(limit, p.fetchBytes(), cmp.Or(p.room, limit))
		wanted := int64(limit) * int64(cmp.Or(p.room, maxBatchBytes)) / int64(unpacked)
		p.allowance = int32(max(min(wanted, 2*int64(limit), maxPackedBytes), minFetchBytes)) //nolint:gosec // Just bounded.
	}
}
