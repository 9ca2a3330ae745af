package aws

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	snstypes "github.com/aws/aws-sdk-go-v2/service/sns/types"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"gocloud.dev/pubsub"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/queue/cloud"
)

const (
	maxAttributes = 10
	plainType     = "String"
	movedReason   = "SQS moved it after too many receives"
	// A FIFO queue needs a group even for a message that has no key.
	keylessGroup = "redrive"
)

// QueueName returns the last part of a queue's ARN.
func QueueName(arn string) string { return arn[strings.LastIndexByte(arn, ':')+1:] }

// Read returns an SQS message as a delivery, less its Source. Its message group is its key.
func Read(msg *sqstypes.Message) queue.Delivery {
	d := queue.Delivery{MessageID: aws.ToString(msg.MessageId), Time: -1}
	d.Record.Value = append([]byte{}, aws.ToString(msg.Body)...)
	if group, hasGroup := msg.Attributes["MessageGroupId"]; hasGroup && group != keylessGroup {
		d.Record.Key = []byte(group)
	}
	if sent, err := strconv.ParseInt(msg.Attributes["SentTimestamp"], 10, 64); err == nil {
		d.Time = letter.Instant(sent)
	}
	if arn := msg.Attributes["DeadLetterQueueSourceArn"]; arn != "" {
		d.OriginTopic, d.Reason = QueueName(arn), movedReason
	}
	for _, name := range slices.Sorted(maps.Keys(msg.MessageAttributes)) {
		attribute := msg.MessageAttributes[name]
		h := letter.Header{Name: name, Value: attribute.BinaryValue, Type: aws.ToString(attribute.DataType)}
		if !strings.HasPrefix(h.Type, "Binary") {
			h.Value = []byte(aws.ToString(attribute.StringValue))
		}
		if h.Type == plainType {
			h.Type = ""
		}
		d.Record.Headers = append(d.Record.Headers, h)
	}
	return d
}

// native is a message that SQS and SNS can both carry.
type native struct {
	body                 string
	attributes           map[string]sqstypes.MessageAttributeValue
	group, deduplication *string
	note                 string
}

var (
	validGroup     = regexp.MustCompile(`^[!-~]{1,128}$`)
	validAttribute = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)
	reservedName   = regexp.MustCompile(`(?i)^(aws|amazon)\.`)
	nativeType     = regexp.MustCompile(`^(String|Number|Binary)(\.|$)`)
)

// isText checks first, because AWS may replace the characters that it does not allow.
func isText(b []byte) bool {
	return utf8.Valid(b) && !strings.ContainsFunc(string(b), func(c rune) bool {
		return c < ' ' && c != '\t' && c != '\n' && c != '\r' || c == 0xfffe || c == 0xffff
	})
}

func nativeOf(out queue.Outgoing) (n native, err error) {
	record := out.Record
	if err := cloud.CheckPlain(record); err != nil {
		return n, err
	}
	if len(record.Value) == 0 || !isText(record.Value) {
		return n, errors.New("its value is empty, or is not text without control characters")
	}
	n.body = string(record.Value)

	isFIFO := strings.HasSuffix(out.Topic, ".fifo")
	// A standard queue has groups too, for fairness. A key is one only where it came from there.
	_, cameAsHeader := out.Letter.Record.LastHeader(letter.KeyHeader)
	switch isGoingBack := !cameAsHeader && out.Letter.Lease.To.SameTopic(out.Letter.Origin.Place); {
	case record.Key == nil && isFIFO:
		n.group = new(keylessGroup)
	case record.Key == nil:
	case validGroup.Match(record.Key) && (isFIFO || isGoingBack):
		n.group = new(string(record.Key))
	case isFIFO:
		return n, errors.New("its key cannot be a message group, which is 1 to 128 printable ASCII characters")
	default:
		record.Headers = append(slices.Clip(record.Headers), letter.Header{Name: letter.KeyHeader, Value: record.Key})
	}
	if isFIFO {
		// SQS discards a repeat within five minutes, which is right for a resend and wrong for a new replay.
		n.deduplication = new(out.Letter.ReplayID().String())
	}

	n.attributes = map[string]sqstypes.MessageAttributeValue{}
	for _, h := range record.Headers {
		if n.attributes[h.Name], err = attributeOf(h); err != nil {
			return n, fmt.Errorf("the header %q %w", h.Name, err)
		}
	}
	n.note, err = cloud.MakeRoom(n.attributes, maxAttributes)
	return n, err
}

func attributeOf(h letter.Header) (attribute sqstypes.MessageAttributeValue, err error) {
	switch {
	case len(h.Name) > 256 || !validAttribute.MatchString(h.Name) || reservedName.MatchString(h.Name):
		return attribute, errors.New("has a name that AWS does not allow")
	case len(h.Value) == 0:
		return attribute, errors.New("is null or empty")
	case nativeType.MatchString(h.Type):
	case isText(h.Value):
		h.Type = plainType
	default:
		h.Type = "Binary"
	}
	if strings.HasPrefix(h.Type, "Binary") {
		return sqstypes.MessageAttributeValue{DataType: &h.Type, BinaryValue: h.Value}, nil
	}
	return sqstypes.MessageAttributeValue{DataType: &h.Type, StringValue: new(string(h.Value))}, nil
}

func (*sqsDriver) Write(out queue.Outgoing) (*pubsub.Message, string, error) {
	n, err := nativeOf(out)
	return cloud.Native(func(entry *sqstypes.SendMessageBatchRequestEntry) {
		entry.MessageBody, entry.MessageAttributes = &n.body, n.attributes
		entry.MessageGroupId, entry.MessageDeduplicationId = n.group, n.deduplication
	}), n.note, err
}

func (*snsDriver) Write(out queue.Outgoing) (*pubsub.Message, string, error) {
	n, err := nativeOf(out)
	return cloud.Native(func(entry *snstypes.PublishBatchRequestEntry) {
		entry.Message, entry.MessageAttributes = &n.body, map[string]snstypes.MessageAttributeValue{}
		entry.MessageGroupId, entry.MessageDeduplicationId = n.group, n.deduplication
		for name, a := range n.attributes {
			entry.MessageAttributes[name] = snstypes.MessageAttributeValue{DataType: a.DataType, StringValue: a.StringValue, BinaryValue: a.BinaryValue}
		}
	}), n.note, err
}
