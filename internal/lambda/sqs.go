package lambda

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-lambda-go/events"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/queue/cloud/aws"
)

// storeSQSEvent fails or succeeds as a whole: what was stored already is known when it comes again.
func (h *Handler) storeSQSEvent(ctx context.Context, payload []byte) error {
	var event events.SQSEvent
	if json.Unmarshal(payload, &event) != nil {
		return errors.New("the event is not an SQS event")
	}
	batches := map[string][]queue.Delivery{}
	for _, record := range event.Records {
		source := aws.QueueName(record.EventSourceARN)
		names := slices.DeleteFunc(slices.Collect(maps.Keys(h.app.Clouds)), func(name string) bool {
			return !aws.IsSource(h.app.Clouds[name], record.EventSourceARN)
		})
		if len(names) != 1 || record.MessageId == "" {
			return fmt.Errorf("a message of %s needs an id, and exactly one cloud endpoint with that queue among its sources; there are %d", record.EventSourceARN, len(names))
		}
		native := sqstypes.Message{
			MessageId: &record.MessageId, Body: &record.Body, Attributes: record.Attributes,
			MessageAttributes: map[string]sqstypes.MessageAttributeValue{},
		}
		for name, a := range record.MessageAttributes {
			native.MessageAttributes[name] = sqstypes.MessageAttributeValue{DataType: &a.DataType, StringValue: a.StringValue, BinaryValue: a.BinaryValue}
		}
		delivery := aws.Read(&native)
		delivery.Source = letter.InTopic(names[0], source)
		batches[names[0]] = append(batches[names[0]], delivery)
	}
	for endpoint, deliveries := range batches {
		if err := h.store(ctx, endpoint, deliveries); err != nil {
			return err
		}
	}
	return nil
}
