package format

import (
	"bytes"
	"slices"
	"strings"

	"github.com/redrive/redrive/internal/letter"
)

const (
	cloudStreamTopic = "x-original-topic"
	springGroup      = "kafka_dlt-original-consumer-group"
)

// HasCloudStreamHeaders reports whether Spring Cloud Stream wrote the record as a dead letter.
func HasCloudStreamHeaders(r letter.Record) bool {
	_, found := r.LastHeader(cloudStreamTopic)
	return found
}

var springRecoverer = spring("spring", "kafka_dlt-")

var builtin = slices.Concat(kafkaFormats, queueFormats)

var kafkaFormats = []Format{
	springRecoverer,
	spring("spring-retry", "kafka_"),
	{
		Name:  "cloud-stream",
		Topic: cloudStreamTopic, Partition: "x-original-partition", Offset: "x-original-offset", BinaryNumbers: true,
		Failures: []FailureHeaders{{Type: "x-exception-fqcn", Message: "x-exception-message", Stack: "x-exception-stacktrace"}},
		Strip:    []string{"x-original-timestamp", "x-original-timestamp-type"},
		adjust:   readCloudStreamGroup,
	},
	{
		Name:  "connect",
		Topic: "__connect.errors.topic", Partition: "__connect.errors.partition", Offset: "__connect.errors.offset",
		Service: "__connect.errors.connector.name",
		Failures: []FailureHeaders{{
			Type:    "__connect.errors.exception.class.name",
			Message: "__connect.errors.exception.message",
			Stack:   "__connect.errors.exception.stacktrace",
		}},
		Strip: []string{"__connect.errors.*"},
	},
	{
		Name:  "streams",
		Topic: "__streams.errors.topic", Partition: "__streams.errors.partition", Offset: "__streams.errors.offset",
		Failures: []FailureHeaders{{
			Type: "__streams.errors.exception", Message: "__streams.errors.message", Stack: "__streams.errors.stacktrace",
		}},
		Strip: []string{"__streams.errors.*"},
	},
	{
		Name:  "smallrye",
		Topic: "dead-letter-topic", Partition: "dead-letter-partition", Offset: "dead-letter-offset",
		Failures: []FailureHeaders{
			smallRyeFailure("dead-letter-"),
			smallRyeFailure("delayed-retry-"),
			{Message: "deserialization-failure-reason", CauseMessage: "deserialization-failure-cause"},
		},
		Strip:       []string{"delayed-retry-*", "deserialization-failure-*"},
		newestFirst: true,
		topicPrefix: "dead-letter-topic-",
		adjust:      readSmallRyeDetours,
	},
	{
		Name:  "watermill",
		Topic: "topic_poisoned", Service: "handler_poisoned",
		Failures: []FailureHeaders{{Message: "reason_poisoned"}},
		Strip:    []string{"subscriber_poisoned"},
	},
	// Karafka's piping writes the same headers as its dead-letter queue, less the attempts.
	karafka("source_", "source_attempts"),
	karafka("original_"),
	karafka("original-"),
}

// spring describes the recoverer and the retry topics, which differ in their prefix.
func spring(name, prefix string) Format {
	return Format{
		Name:  name,
		Topic: prefix + "original-topic", Partition: prefix + "original-partition", Offset: prefix + "original-offset",
		Service:       springGroup,
		BinaryNumbers: true,
		Failures: []FailureHeaders{
			{
				Type: prefix + "exception-fqcn", CauseType: prefix + "exception-cause-fqcn",
				Message: prefix + "exception-message", Stack: prefix + "exception-stacktrace",
			},
			{
				Type:    prefix + "key-exception-fqcn",
				Message: prefix + "key-exception-message", Stack: prefix + "key-exception-stacktrace",
			},
		},
		Strip: []string{
			"kafka_dlt-*", prefix + "original-timestamp", prefix + "original-timestamp-type",
			"retry_topic-*", "springDeserializerException*",
		},
	}
}

func smallRyeFailure(prefix string) FailureHeaders {
	return FailureHeaders{
		Type: prefix + "exception-class-name", Message: prefix + "reason",
		CauseType: prefix + "cause-class-name", CauseMessage: prefix + "cause",
	}
}

func karafka(prefix string, alsoRequired ...string) Format {
	separator := prefix[len(prefix)-1:]
	return Format{
		Name:  "karafka",
		Topic: prefix + "topic", Partition: prefix + "partition", Offset: prefix + "offset",
		Service:    prefix + "consumer" + separator + "group",
		Strip:      []string{prefix + "attempts", prefix + "trace_id", prefix + "key"},
		requires:   append(alsoRequired, prefix+"partition", prefix+"offset"),
		plainNames: true,
		adjust:     restoreKarafkaKey,
	}
}

// readCloudStreamGroup uses the default topic name, error.<topic>.<group>, since no header has the group.
func readCloudStreamGroup(reading *Reading, source letter.Place) {
	if group, found := strings.CutPrefix(source.Topic, "error."+reading.Origin.Topic+"."); found {
		reading.Origin.Service = group
	}
}

// readSmallRyeDetours finds the main topic of a record that went through retry topics, and the
// bytes of one that could not be deserialized.
func readSmallRyeDetours(reading *Reading, _ letter.Place) {
	record, origin := &reading.Record, &reading.Origin
	if topic, _ := record.LastHeader("delayed-retry-topic"); len(topic) > 0 {
		firstHop := Format{Topic: "delayed-retry-topic", Partition: "delayed-retry-partition", Offset: "delayed-retry-offset"}
		reading.readOrigin(&firstHop)
	} else if origin.Topic == "" {
		reading.readOrigin(&Format{Topic: "deserialization-failure-topic", newestFirst: true})
	}
	if key, _ := record.LastHeader("deserialization-failure-key-data"); record.Key == nil {
		record.Key = key
	}
	if value, _ := record.LastHeader("deserialization-failure-value-data"); record.Value == nil {
		record.Value = value
	}
	data, _ := record.LastHeader("deserialization-failure-data")
	_, valueFailed := record.LastHeader("deserialization-failure-value-data")
	if _, keyFailed := record.LastHeader("deserialization-failure-key"); keyFailed && !valueFailed && data != nil && bytes.Equal(record.Value, data) {
		reading.Altered, reading.Problem = true, "SmallRye could not read the key, and wrote it in place of the value"
	}
}

// restoreKarafkaKey undoes what Karafka did before 2.5: it replaced the key with the partition
// number, and wrote a null key to the header as an empty one.
func restoreKarafkaKey(reading *Reading, _ letter.Place) {
	key, moved := reading.Record.LastHeader("original_key")
	partition, _ := reading.Record.LastHeader("original_partition")
	if !moved || string(reading.Record.Key) != string(partition) {
		return
	}
	if len(key) == 0 {
		key = nil
	}
	reading.Record.Key = key
}
