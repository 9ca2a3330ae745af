package kafka

import (
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/letter"
)

// overTheWire reads a response that no broker of today can be made to send.
func overTheWire(t *testing.T, from int64, build func(*sarama.FetchResponse)) (offsets []int64, next int64) {
	response := &sarama.FetchResponse{Version: 12, Timestamp: time.UnixMilli(1000)}
	build(response)
	mock := sarama.NewMockBrokerAddr(t, 1, "127.0.0.1:0")
	defer mock.Close()
	mock.Returns(response)
	settings := sarama.NewConfig()
	settings.ApiVersionsRequest = false
	broker := sarama.NewBroker(mock.Addr())
	require.NoError(t, broker.Open(settings))
	defer broker.Close()

	received, err := fetch(broker, newFetchRequest(0, 1))
	require.NoError(t, err)
	deliveries, next, err := readBlock(received.GetBlock("t", 0), letter.Place{Topic: "t", Offset: from})
	require.NoError(t, err)
	for _, d := range deliveries {
		offsets = append(offsets, d.Source.Offset)
	}
	return offsets, next
}

func TestABatchThatCompactionEmptiedIsPassed(t *testing.T) {
	offsets, next := overTheWire(t, 5, func(r *sarama.FetchResponse) {
		r.AddError("t", 0, sarama.ErrNoError)
		r.GetBlock("t", 0).RecordsSet = []*sarama.Records{{RecordBatch: &sarama.RecordBatch{Version: 2, FirstOffset: 5, LastOffsetDelta: 3}}}
	})
	assert.Empty(t, offsets)
	assert.EqualValues(t, 9, next)
}

func TestAnEmptyAnswerSkipsNothing(t *testing.T) {
	_, next := overTheWire(t, 5, func(r *sarama.FetchResponse) { r.SetLastStableOffset("t", 0, 100) })
	assert.EqualValues(t, 5, next)
}

func TestMessagesFromBeforeKafka011AreRead(t *testing.T) {
	offsets, next := overTheWire(t, 5, func(r *sarama.FetchResponse) {
		for offset := range int64(3) {
			r.AddMessageWithTimestamp("t", 0, nil, sarama.StringEncoder("v"), 4+offset, time.UnixMilli(1000), 1)
		}
	})
	assert.Equal(t, []int64{5, 6}, offsets)
	assert.EqualValues(t, 7, next)
}

func TestNoFetchUnpacksToMuchMoreThanABatch(t *testing.T) {
	type backlog struct {
		*partition
		codec  sarama.CompressionCodec
		shrunk int
	}
	plain, zstd := backlog{&partition{}, sarama.CompressionNone, 1}, backlog{&partition{}, sarama.CompressionZSTD, 100}
	largest := map[backlog]int{}
	for round := range 200 {
		picked, limit := pickFetch([]*partition{plain.partition, zstd.partition}, time.Now())
		// The broker fills the whole answer from one partition.
		b := plain
		if picked[round%len(picked)] == zstd.partition {
			b = zstd
		}
		unpacked := int(min(limit, b.fetchBytes())) * b.shrunk
		records := []*sarama.Records{{RecordBatch: &sarama.RecordBatch{Codec: b.codec}}}
		b.learn(&sarama.FetchResponseBlock{LastStableOffset: 1, RecordsSet: records}, limit, unpacked)
		largest[b] = max(largest[b], unpacked)
	}
	for _, b := range []backlog{plain, zstd} {
		assert.LessOrEqual(t, largest[b], maxBatchBytes)
		assert.Greater(t, largest[b], maxBatchBytes*9/10, "and neither is held to the other's limit")
	}
}

func TestASmallFetchNamesFewPartitionsAndForgetsNone(t *testing.T) {
	start := time.Now()
	partitions := make([]*partition, 500)
	for i := range partitions {
		partitions[i] = &partition{askedAt: start, allowance: int32(i%2) * minFetchBytes}
	}
	picked, _ := pickFetch(partitions, start.Add(askEvery/2))
	assert.Len(t, picked, 16)
	for _, p := range picked {
		assert.Positive(t, p.allowance, "a fetch of idle partitions would wait")
	}
	picked, _ = pickFetch(partitions, start.Add(askEvery))
	assert.Len(t, picked, 500)
}
