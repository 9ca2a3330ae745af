package format

import (
	"strings"

	"github.com/redrive/redrive/internal/letter"
)

// queueFormats are what other brokers than Kafka, and the frameworks on them, add to a dead letter.
var queueFormats = []Format{
	{
		// In a retry loop through a waiting queue, the first death is the one in the consumer's own.
		Name: "rabbitmq", Topic: "x-first-death-queue",
		Failures: []FailureHeaders{{Message: "x-first-death-reason"}},
		Strip:    []string{"x-death", "x-first-death-*", "x-last-death-*", "x-delivery-count"},
	},
	{
		Name: "pubsub", marker: "CloudPubSubDeadLetterSourceSubscription", Service: "CloudPubSubDeadLetterSourceSubscription",
		Failures: []FailureHeaders{{Message: "CloudPubSubDeadLetterSourceDeliveryErrorMessage"}},
		Strip:    []string{"CloudPubSubDeadLetterSource*"},
	},
	{
		Name: "masstransit", Topic: "MT-Fault-InputAddress", Service: "MT-Fault-ConsumerType",
		Failures: []FailureHeaders{{Type: "MT-Fault-ExceptionType", Message: "MT-Fault-Message", Stack: "MT-Fault-StackTrace"}},
		// MT-Fault-Address is where to reply, and stays.
		Strip:  []string{"MT-Reason", "MT-Fault-MessageType", "MT-Fault-Timestamp", "MT-Fault-RetryCount", "MT-Fault-RedeliveryCount", "MT-Redelivery-Count"},
		adjust: queueOfAddress,
	},
	{
		Name: "eventbridge", Service: "TARGET_ARN", plainNames: true, requires: []string{"TARGET_ARN"},
		Failures: []FailureHeaders{{Type: "ERROR_CODE", Message: "ERROR_MESSAGE"}},
		Strip: []string{
			"RULE_ARN", "SCHEDULE_ARN", "RETRY_ATTEMPTS", "EXHAUSTED_RETRY_CONDITION", "SCHEDULED_TIME", "EXECUTION_ID", "IS_PAYLOAD_TRUNCATED",
		},
	},
	{
		Name: "lambda-async", plainNames: true, requires: []string{"RequestID", "ErrorCode"},
		Failures: []FailureHeaders{{Message: "ErrorMessage"}}, Strip: []string{"RequestID", "ErrorCode"},
	},
}

// queueOfAddress keeps the last part of a URI such as rabbitmq://host/vhost/orders.
func queueOfAddress(reading *Reading, _ letter.Place) {
	address, _, _ := strings.Cut(reading.Origin.Topic, "?")
	reading.Origin.Topic = address[strings.LastIndexAny(address, "/:")+1:]
}
