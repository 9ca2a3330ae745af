package format

import (
	"encoding/binary"

	"github.com/redrive/redrive/internal/letter"
)

// SpringHeaders returns a dead letter's headers as Spring's recoverer writes them, which is the
// format that most tools read. What is not known is left out.
func SpringHeaders(origin letter.Origin, failure letter.Failure) []letter.Header {
	names := &springRecoverer.Failures[0]
	// A reader takes these two as the start of a failure, so they are there even when empty.
	headers := []letter.Header{{Name: names.Type, Value: []byte(failure.Type)}, {Name: springRecoverer.Topic, Value: []byte(origin.Topic)}}
	add := func(name string, value []byte, known bool) {
		if known {
			headers = append(headers, letter.Header{Name: name, Value: value})
		}
	}
	add(springRecoverer.Partition, binary.BigEndian.AppendUint32(nil, uint32(origin.Partition)), origin.Partition >= 0) //nolint:gosec // Used only if not negative.
	add(springRecoverer.Offset, binary.BigEndian.AppendUint64(nil, uint64(origin.Offset)), origin.Offset >= 0)          //nolint:gosec // Likewise.
	add(springRecoverer.Service, []byte(origin.Service), origin.Service != "")
	add(names.Message, []byte(failure.Message), failure.Message != "")
	add(names.Stack, []byte(failure.Stack), failure.Stack != "")
	return headers
}
