package lossless

import (
	"encoding/binary"

	"github.com/IBM/sarama"

	"github.com/redrive/redrive/internal/letter"
)

// Every message pays for packing, and only one that fails for unpacking, so this is kept to one copy:
// the record's offset, then each name and value after its length, which is -1 for null.

func packHeaders(record *sarama.ConsumerMessage) string {
	packed := binary.AppendVarint(make([]byte, 0, 512), record.Offset)
	for _, h := range record.Headers {
		// A message that was forwarded with its metadata brings these along as a header.
		if string(h.Key) == headersKey {
			continue
		}
		for _, part := range [][]byte{h.Key, h.Value} {
			length := int64(len(part))
			if part == nil {
				length = -1
			}
			packed = append(binary.AppendVarint(packed, length), part...)
		}
	}
	return string(packed)
}

// unpackHeaders refuses what was packed for another record.
func unpackHeaders(packed []byte, offset int64) (headers []letter.Header, ok bool) {
	number := func() int64 {
		n, length := binary.Varint(packed)
		packed, ok = packed[max(length, 0):], ok && length > 0
		return n
	}
	part := func() (b []byte) {
		length := number()
		if ok = ok && length <= int64(len(packed)); ok && length >= 0 {
			b, packed = packed[:length], packed[length:]
		}
		return b
	}
	ok = true
	for ok = number() == offset && ok; ok && len(packed) > 0; {
		headers = append(headers, letter.Header{Name: string(part()), Value: part()})
	}
	return headers, ok
}
