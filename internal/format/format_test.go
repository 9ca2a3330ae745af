package format_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redrive/redrive/internal/format"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/tests/property"
)

const (
	two     = "\x00\x00\x00\x02"
	n305    = "\x00\x00\x00\x00\x00\x00\x01\x31"
	nine    = "\x00\x00\x00\x09"
	unknown = letter.Unknown
)

// headers takes "name=value", or "name" for a null value.
func headers(prefix string, pairs ...string) (all []letter.Header) {
	for _, pair := range pairs {
		name, value, hasValue := strings.Cut(pair, "=")
		h := letter.Header{Name: prefix + name}
		if hasValue {
			h.Value = []byte(value)
		}
		all = append(all, h)
	}
	return all
}

func origin(topic string, partition int32, offset int64, service string) letter.Origin {
	return letter.Origin{Place: letter.Place{Endpoint: "eu", Topic: topic, Partition: partition, Offset: offset}, Service: service}
}

var own = format.Format{
	Name: "ours", Topic: "x-topic", Partition: "x-partition", Offset: "x-offset", Service: "x-app",
	Failures: []format.FailureHeaders{{Type: "x-kind", Message: "x-error", Stack: "x-trace"}}, Strip: []string{"x-try-*"},
}

func read(source string, record letter.Record) format.Reading {
	return format.NewSet(own).Read(letter.InTopic("eu", source), record)
}

func TestEveryFormatIsReadAndStripped(t *testing.T) {
	kept := headers("", "a=1", "__TypeId__=Order", "a=3", "x", "y=", "__value_schema_id=1", "_watermill_message_uuid=u",
		"spring_json_header_types={}", "source_system=erp", "x-original-user=u", "dead-letter-owner=u")
	failure := letter.Failure{Type: "T", Message: "m", Stack: "s"}

	for name, c := range map[string]struct {
		format  string
		source  string
		headers []letter.Header
		origin  letter.Origin
		failure letter.Failure
	}{
		"Spring's recoverer": {
			format: "spring", origin: origin("orders", 2, 305, "billing"), failure: failure,
			headers: append(headers("kafka_dlt-", "exception-fqcn=Wrapper", "exception-cause-fqcn=T", "exception-message=m", "exception-stacktrace=s",
				"original-topic=orders", "original-partition="+two, "original-offset="+n305, "original-timestamp="+n305,
				"original-timestamp-type=CreateTime", "original-consumer-group=billing"), headers("", "springDeserializerExceptionValue=\xac\xed")...),
		},
		"Spring, where the newest hop names no group": {
			format: "spring", origin: origin("orders", 2, 305, ""),
			headers: headers("kafka_dlt-original-", "topic=old", "partition="+nine, "offset="+n305, "consumer-group=old",
				"topic=orders", "partition="+two, "offset="+n305),
		},
		"Spring, with digits for bytes": {
			format: "spring", origin: origin("orders", 825373492, unknown, ""),
			headers: headers("kafka_dlt-original-", "topic=orders", "partition=1234"),
		},
		"Spring, when the key could not be read": {
			format: "spring", origin: origin("orders", unknown, unknown, ""), failure: failure,
			headers: headers("kafka_dlt-", "original-topic=orders", "key-exception-fqcn=T", "key-exception-message=m", "key-exception-stacktrace=s"),
		},
		"Spring's retry topics": {
			format: "spring-retry", origin: origin("orders", 2, 305, "billing"), failure: failure,
			headers: headers("", "kafka_original-topic=orders", "kafka_original-partition="+two, "kafka_original-offset="+n305,
				"kafka_original-timestamp="+n305, "kafka_original-timestamp-type=CreateTime", "retry_topic-attempts="+two,
				"retry_topic-backoff-timestamp=123456", "kafka_exception-fqcn=Wrapper", "kafka_exception-cause-fqcn=T", "kafka_exception-message=m",
				"kafka_exception-stacktrace=s", "kafka_dlt-original-consumer-group=billing"),
		},
		"Cloud Stream, where the newest hop has no message": {
			format: "cloud-stream", source: "error.eu.orders.billing.v2",
			origin: origin("eu.orders", 2, 305, "billing.v2"), failure: letter.Failure{Type: "T", Stack: "s"},
			headers: headers("x-", "original-topic=old", "original-partition="+nine, "exception-fqcn=Old", "exception-message=old",
				"original-topic=eu.orders", "original-partition="+two, "original-offset="+n305, "original-timestamp="+n305,
				"original-timestamp-type=CreateTime", "exception-fqcn=T", "exception-stacktrace=s"),
		},
		"Connect, with a null message": {
			format: "connect", origin: origin("orders", 1234, 305, "sink"), failure: letter.Failure{Type: "T", Stack: "s"},
			headers: headers("__connect.errors.", "topic=orders", "partition=1234", "offset=305", "connector.name=sink", "task.id=0",
				"stage=TASK_PUT", "exception.class.name=T", "exception.message", "exception.stacktrace=s"),
		},
		"Streams": {
			format: "streams", origin: origin("orders", 2, unknown, ""), failure: failure,
			headers: headers("__streams.errors.", "exception=T", "message=m", "stacktrace=s", "topic=orders", "partition=2", "offset=-1"),
		},
		"SmallRye, newest first": {
			format: "smallrye", origin: origin("orders", 2, 305, ""), failure: letter.Failure{Type: "T", Message: "m"},
			headers: headers("dead-letter-", "exception-class-name=T", "reason=m", "topic=orders", "partition=2", "offset=305",
				"exception-class-name=Old", "reason=old", "cause-class-name=OldCause", "cause=old", "topic=old", "partition=9", "offset=9"),
		},
		"SmallRye, after retry topics": {
			format: "smallrye", origin: origin("orders", 2, 305, ""), failure: letter.Failure{Type: "T", Message: "m"},
			headers: slices.Concat(
				headers("dead-letter-", "exception-class-name=Wrapper", "reason=w", "cause-class-name=T", "cause=m", "topic=orders_retry_2000", "partition=0"),
				headers("delayed-retry-", "count=2", "topic=orders_retry_1000", "partition=0", "offset=1", "topic=orders", "partition=2", "offset=305")),
		},
		"SmallRye, when it could not deserialize": {
			format: "smallrye", origin: origin("orders", unknown, unknown, ""), failure: letter.Failure{Message: "m"},
			headers: headers("deserialization-failure-", "reason=m", "topic=orders", "deserializer=Json", "data={", "dlq=true"),
		},
		"Watermill": {
			format: "watermill", origin: origin("orders", unknown, unknown, "billing"), failure: letter.Failure{Message: "m"},
			headers: headers("", "reason_poisoned=m", "topic_poisoned=orders", "handler_poisoned=billing", "subscriber_poisoned=kafka.Subscriber"),
		},
		"Karafka": {
			format: "karafka", origin: origin("orders", 2, 305, "billing"),
			headers: headers("source_", "topic=orders", "partition=2", "offset=305", "consumer_group=billing", "attempts=3", "trace_id=t"),
		},
		"Karafka before 2.5": {
			format: "karafka", origin: origin("orders", 2, 305, "billing"),
			headers: headers("original_", "topic=orders", "partition=2", "offset=305", "consumer_group=billing", "attempts=3", "key=k"),
		},
		"Karafka with hyphens": {
			format: "karafka", origin: origin("orders", 2, 305, ""),
			headers: headers("original-", "topic=orders", "partition=2", "offset=305"),
		},
		"MassTransit": {
			format: "masstransit", origin: origin("orders", unknown, unknown, "Billing"), failure: failure,
			headers: headers("MT-", "Reason=fault", "Fault-InputAddress=rabbitmq://host/shop/orders?durable=true", "Fault-ConsumerType=Billing",
				"Fault-ExceptionType=T", "Fault-Message=m", "Fault-StackTrace=s"),
		},
		"EventBridge": {
			format: "eventbridge", source: "events", origin: origin("", unknown, unknown, "arn:f"), failure: letter.Failure{Type: "T", Message: "m"},
			headers: headers("", "RULE_ARN=arn:r", "TARGET_ARN=arn:f", "ERROR_CODE=T", "ERROR_MESSAGE=m", "RETRY_ATTEMPTS=3"),
		},
		"Lambda's asynchronous calls": {
			format: "lambda-async", source: "events", origin: origin("", unknown, unknown, ""), failure: letter.Failure{Message: "m"},
			headers: headers("", "RequestID=r", "ErrorCode=200", "ErrorMessage=m"),
		},
		"a team's own": {
			format: "ours", origin: origin("orders", 2, 305, "billing"), failure: failure,
			headers: headers("x-", "topic=orders", "partition=2", "offset=305", "app=billing", "kind=T", "error=m", "trace=s", "try-count=3"),
		},
		"two frameworks": {
			format: "connect", origin: origin("orders", unknown, unknown, ""),
			headers: headers("", "kafka_dlt-original-topic=old", "kafka_dlt-exception-message=old", "__connect.errors.topic=orders"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			all := slices.Concat(kept[:3], c.headers, headers("", "redrive-id=1-a-1"), kept[3:])
			record := letter.Record{Key: []byte("k"), Value: []byte("v"), Headers: all}
			assert.Equal(t, format.Reading{Record: record, Format: c.format, Origin: c.origin, Failure: c.failure}, read(c.source, record))
			assert.Equal(t, kept, format.NewSet(own).Strip(all))
		})
	}
}

func TestKarafkaNamesAreAnApplicationsOwnBesideAnotherFramework(t *testing.T) {
	piped := headers("source_", "topic=raw", "partition=1", "offset=1", "attempts=1")
	all := append(headers("", "kafka_dlt-original-topic=orders"), piped...)
	assert.Equal(t, "orders", read("x", letter.Record{Headers: all}).Origin.Topic)
	assert.Equal(t, piped, format.NewSet().Strip(all))
}

func TestAnApplicationsOwnHeadersAreNotTakenForKarafkas(t *testing.T) {
	for _, own := range [][]letter.Header{
		headers("", "source_topic=raw"), headers("", "original_topic=raw"), headers("original-", "topic=raw", "partition=1"),
		headers("source_", "topic=raw", "partition=1", "offset=1", "consumer_group=piping"),
	} {
		assert.Equal(t, "orders", read("orders.DLT", letter.Record{Headers: own}).Origin.Topic)
		assert.Equal(t, own, format.NewSet().Strip(own))
	}
}

func TestSmallRyeCountsInItsOwnTopicThoughItsHeadersComeFirst(t *testing.T) {
	record := letter.Record{Headers: headers("", "dead-letter-topic=new", "kafka_dlt-original-topic=inherited")}
	assert.Equal(t, "new", read("dead-letter-topic-orders", record).Origin.Topic)
}

func TestAValueThatSmallRyeReplacedWithTheKeyIsFlagged(t *testing.T) {
	record := letter.Record{Value: []byte("k"), Headers: headers("deserialization-failure-", "reason=m", "key=true", "data=k", "key-data=k")}
	reading := read("x", record)
	assert.True(t, reading.Altered)
	l := letter.New(&letter.Arrival{Altered: reading.Altered, Problem: reading.Problem})
	require.ErrorContains(t, l.CanReplay(false, letter.Job{}), "in place of the value")
	require.NoError(t, l.CanReplay(true, letter.Job{}))
}

func TestMovedBytesArePutBack(t *testing.T) {
	karafka := func(key string) []byte {
		return read("x", letter.Record{Key: []byte("2"), Headers: headers("original_", "topic=orders", "partition=2", "offset=1", key)}).Record.Key
	}
	assert.Equal(t, []byte("order-1"), karafka("key=order-1"))
	assert.Nil(t, karafka("key="))
	assert.Equal(t, []byte("2"), karafka("attempts=1"))

	smallRye := read("x", letter.Record{Headers: headers("deserialization-failure-", "reason=m", "key-data=k", "value-data=v")}).Record
	assert.Equal(t, []string{"k", "v"}, []string{string(smallRye.Key), string(smallRye.Value)})
}

func TestWithoutAHeaderTheOriginIsTheNameLessItsSuffix(t *testing.T) {
	for source, topic := range map[string]string{
		"orders.DLT": "orders", "eu.orders-dlt": "eu.orders", "orders.dlq": "orders", "orders-DLQ": "orders", "orders_dlq": "orders",
		"dlq-all": "", "dlq.orders": "", "dead-letter-topic-orders": "", ".DLT": "", "handlq": "",
	} {
		want := origin(topic, unknown, unknown, "")
		want.Inferred = topic != ""
		assert.Equal(t, want, read(source, letter.Record{}).Origin, source)
	}
	reading := read("orders.DLT", letter.Record{Headers: headers("", "reason_poisoned=m")})
	assert.True(t, reading.Origin.Inferred, "old versions of Watermill write the reason alone")
	assert.Equal(t, "m", reading.Failure.Message)
}

func TestAHeaderThatMakesNoSenseIsNamed(t *testing.T) {
	for problem, pairs := range map[string][]string{
		"header kafka_dlt-original-partition has 1 bytes, not 4":                     {"kafka_dlt-original-topic=orders", "kafka_dlt-original-partition=2"},
		"header __connect.errors.offset is not a decimal number":                     {"__connect.errors.topic=orders", "__connect.errors.offset=x"},
		"header topic_poisoned is not a name of at most 1024 bytes of UTF-8":         {"topic_poisoned=\xff"},
		"header __streams.errors.topic is not a name of at most 1024 bytes of UTF-8": {"__streams.errors.topic=" + strings.Repeat("x", 2000)},
	} {
		reading := read("other.DLT", letter.Record{Headers: headers("", pairs...)})
		assert.Equal(t, problem, reading.Problem)
		assert.False(t, reading.Origin.Inferred)
		assert.False(t, reading.Origin.IsExact())
	}
}

func TestNoValueOfAFrameworkHeaderHarmsTheRecord(t *testing.T) {
	names := rapid.SampledFrom([]string{
		"kafka_dlt-original-topic", "kafka_original-topic", "x-original-topic", "__connect.errors.topic", "dead-letter-topic", "x-topic",
	})
	rapid.Check(t, func(t *rapid.T) {
		user, junk := property.Records().Draw(t, "record"), property.Records().Draw(t, "junk")
		record := letter.Record{Key: user.Key, Value: user.Value, Headers: slices.Clone(user.Headers)}
		for _, h := range junk.Headers {
			topic := names.Draw(t, "name")
			field := strings.TrimSuffix(topic, "topic") + rapid.SampledFrom([]string{"partition", "offset"}).Draw(t, "field")
			record.Headers = append(record.Headers, letter.Header{Name: topic, Value: junk.Key}, letter.Header{Name: field, Value: h.Value})
		}
		reading := read("orders.DLT", record)
		require.True(t, reading.Record.Equal(record))
		require.GreaterOrEqual(t, min(int64(reading.Origin.Partition), reading.Origin.Offset), int64(unknown))
		record.Headers = format.NewSet(own).Strip(record.Headers)
		require.True(t, record.Equal(user))
	})
}
