package workload

import (
	"encoding/base64"
	"encoding/json"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"
)

// ScheduledEvent is what a schedule sends to a Lambda function.
const ScheduledEvent = `{"detail-type": "Scheduled Event"}`

// KafkaEvent is the Lambda event for some records, with a header's bytes signed as AWS writes them.
func KafkaEvent(records ...*kgo.Record) []byte {
	partitions := map[string][]any{}
	for _, r := range records {
		headers := make([]map[string][]int8, len(r.Headers))
		for i, h := range r.Headers {
			var signed []int8
			if h.Value != nil {
				signed = make([]int8, len(h.Value))
			}
			for j, b := range h.Value {
				signed[j] = int8(b) //nolint:gosec // As Java has it.
			}
			headers[i] = map[string][]int8{h.Key: signed}
		}
		record := map[string]any{
			"topic": r.Topic, "partition": r.Partition, "offset": r.Offset,
			"timestamp": r.Timestamp.UnixMilli(), "timestampType": "CREATE_TIME", "headers": headers,
		}
		for name, bytes := range map[string][]byte{"key": r.Key, "value": r.Value} {
			if bytes != nil {
				record[name] = base64.StdEncoding.EncodeToString(bytes)
			}
		}
		partition := fmt.Sprintf("%s-%d", r.Topic, r.Partition)
		partitions[partition] = append(partitions[partition], record)
	}
	event, _ := json.Marshal(map[string]any{"eventSource": "aws:kafka", "records": partitions}) //nolint:errchkjson // All of it has a JSON form.
	return event
}
