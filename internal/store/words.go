package store

// words are parts that most letters of a framework have, and that are stored as their place in this list.
// The list is part of the stored format, and is full.
var words = [64]string{
	"spring", "CreateTime", "org.springframework.kafka.listener.ListenerExecutionFailedException", "traceparent", "contentType", "application/json", "__TypeId__",
	"kafka_dlt-exception-fqcn", "kafka_dlt-exception-cause-fqcn", "kafka_dlt-exception-message", "kafka_dlt-exception-stacktrace",
	"kafka_dlt-original-topic", "kafka_dlt-original-partition", "kafka_dlt-original-offset", "kafka_dlt-original-timestamp",
	"kafka_dlt-original-timestamp-type", "kafka_dlt-original-consumer-group",
	"kafka_exception-fqcn", "kafka_exception-cause-fqcn", "kafka_exception-message", "kafka_exception-stacktrace",
	"kafka_original-topic", "kafka_original-partition", "kafka_original-offset", "kafka_original-timestamp", "kafka_original-timestamp-type",
	"retry_topic-attempts", "retry_topic-backoff-timestamp", "retry_topic-original-timestamp",
	"x-original-topic", "x-original-partition", "x-original-offset", "x-original-timestamp", "x-original-timestamp-type",
	"x-exception-fqcn", "x-exception-message", "x-exception-stacktrace",
	"__connect.errors.topic", "__connect.errors.partition", "__connect.errors.offset", "__connect.errors.connector.name", "__connect.errors.task.id",
	"__connect.errors.stage", "__connect.errors.class.name", "__connect.errors.exception.class.name", "__connect.errors.exception.message",
	"__connect.errors.exception.stacktrace",
	"__streams.errors.topic", "__streams.errors.partition", "__streams.errors.offset", "__streams.errors.exception", "__streams.errors.message",
	"__streams.errors.stacktrace",
	"dead-letter-topic", "dead-letter-partition", "dead-letter-offset", "dead-letter-reason", "dead-letter-cause",
	"dead-letter-exception-class-name", "dead-letter-cause-class-name",
	"_watermill_message_uuid", "reason_poisoned", "topic_poisoned", "handler_poisoned",
}

var wordsByLength = func() (places [128][]byte) {
	for place, word := range words {
		places[len(word)] = append(places[len(word)], byte(place))
	}
	return places
}()

func placeOfWord(text string) (place byte, found bool) {
	if len(text) < len(wordsByLength) {
		for _, place := range wordsByLength[len(text)] {
			if words[place] == text {
				return place, true
			}
		}
	}
	return 0, false
}
