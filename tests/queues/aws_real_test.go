//go:build real

package queues_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
)

const (
	account  = "123456789012"
	queueURL = "https://sqs.eu-west-1.amazonaws.com/" + account + "/"
	queueARN = "arn:aws:sqs:eu-west-1:" + account + ":"
)

type attributes = map[string]types.MessageAttributeValue

type sqsQueue struct {
	broker
	t      *testing.T
	client *sqs.Client
}

// newSQS takes "" or ".fifo".
func newSQS(t *testing.T, config aws.Config, suffix string) *sqsQueue {
	q := &sqsQueue{t: t, client: sqs.NewFromConfig(config)}
	q.origin, q.dlq = servers.UniqueName()+suffix, servers.UniqueName()+"-dlq"+suffix
	q.config = cloudConfig("awssqs://sqs.eu-west-1.amazonaws.com/"+account+"?endpoint="+*config.BaseEndpoint, q.dlq)
	create := func(name string, settings map[string]string) {
		if suffix != "" {
			settings["FifoQueue"] = "true"
		}
		_, err := q.client.CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: &name, Attributes: settings})
		require.NoError(t, err)
	}
	create(q.dlq, map[string]string{"VisibilityTimeout": "3"})
	create(q.origin, map[string]string{"VisibilityTimeout": "0", "RedrivePolicy": `{"maxReceiveCount": 1, "deadLetterTargetArn": "` + queueARN + q.dlq + `"}`})
	q.fail = func(m message) {
		all := attributes{}
		for name, value := range m.headers {
			all[name] = types.MessageAttributeValue{DataType: new("String"), StringValue: &value}
		}
		q.neglect(m.value, all)
	}
	q.next = func() message {
		got := q.take()
		m := message{*got.Body, map[string]string{}}
		for name, a := range got.MessageAttributes {
			m.headers[name] = aws.ToString(a.StringValue)
		}
		return m
	}
	return q
}

func (q *sqsQueue) receive() []types.Message {
	out, err := q.client.ReceiveMessage(q.t.Context(), &sqs.ReceiveMessageInput{
		QueueUrl: new(queueURL + q.origin), MessageAttributeNames: []string{"All"}, MessageSystemAttributeNames: []types.MessageSystemAttributeName{"All"},
	})
	require.NoError(q.t, err)
	return out.Messages
}

func (q *sqsQueue) take() types.Message {
	var got []types.Message
	rig.Eventually(q.t, "a message", func() bool {
		got = q.receive()
		return len(got) > 0
	})
	_, err := q.client.DeleteMessage(q.t.Context(), &sqs.DeleteMessageInput{QueueUrl: new(queueURL + q.origin), ReceiptHandle: got[0].ReceiptHandle})
	require.NoError(q.t, err)
	return got[0]
}

// neglect receives a message without deleting it, until the redrive policy moves it.
func (q *sqsQueue) neglect(body string, all attributes) {
	in := &sqs.SendMessageInput{QueueUrl: new(queueURL + q.origin), MessageBody: &body, MessageAttributes: all}
	if strings.HasSuffix(q.origin, ".fifo") {
		// A long poll in moto does not wake when a group becomes free, so each body has its own.
		in.MessageGroupId, in.MessageDeduplicationId = new("customer-"+body[:1]), new(servers.UniqueName())
	}
	_, err := q.client.SendMessage(q.t.Context(), in)
	require.NoError(q.t, err)
	rig.Eventually(q.t, "the message to be moved", func() bool {
		q.receive()
		out, err := q.client.GetQueueAttributes(q.t.Context(), &sqs.GetQueueAttributesInput{QueueUrl: in.QueueUrl, AttributeNames: []types.QueueAttributeName{"All"}})
		require.NoError(q.t, err)
		return out.Attributes["ApproximateNumberOfMessages"]+out.Attributes["ApproximateNumberOfMessagesNotVisible"] == "00"
	})
}

func TestAWS(t *testing.T) {
	for name, value := range servers.Moto(t) {
		t.Setenv(name, value)
	}
	config, err := awsconfig.LoadDefaultConfig(t.Context())
	require.NoError(t, err)

	for name, suffix := range map[string]string{"standard": "", "FIFO": ".fifo"} {
		t.Run(name, func(t *testing.T) {
			conform(t, func(t *testing.T) *broker { return &newSQS(t, config, suffix).broker })
		})
	}

	t.Run("SNS", func(t *testing.T) {
		conformAsTarget(t, func(t *testing.T) *broker {
			q, client := newSQS(t, config, ""), sns.NewFromConfig(config)
			topic, err := client.CreateTopic(t.Context(), &sns.CreateTopicInput{Name: &q.origin})
			require.NoError(t, err)
			_, err = client.Subscribe(t.Context(), &sns.SubscribeInput{
				TopicArn: topic.TopicArn, Protocol: new("sqs"), Endpoint: new(queueARN + q.origin), Attributes: map[string]string{"RawMessageDelivery": "true"},
			})
			require.NoError(t, err)
			q.config = cloudConfig("awssns:///arn:aws:sns:eu-west-1:" + account + "?endpoint=" + *config.BaseEndpoint)
			return &q.broker
		})
	})

	t.Run("each replay to a FIFO queue keeps its group and is no duplicate", func(t *testing.T) {
		q := newSQS(t, config, ".fifo")
		q.neglect("v", nil)
		r := q.start(t)
		r.AwaitCount(1)
		for range 2 {
			r.Act("replay", 1, object{"force": true})
			got := q.take()
			assert.Equal(t, "customer-v", got.Attributes["MessageGroupId"])
			assert.Equal(t, *got.MessageAttributes["redrive-id"].StringValue, got.Attributes["MessageDeduplicationId"])
		}
	})

	t.Run("ten attributes keep their types and their place", func(t *testing.T) {
		q := newSQS(t, config, "")
		all := attributes{"raw": {DataType: new("Binary.png"), BinaryValue: []byte{0, 0xff}}}
		for n := range 9 {
			all[fmt.Sprint("n", n)] = types.MessageAttributeValue{DataType: new("Number"), StringValue: new(fmt.Sprint(n))}
		}
		q.neglect("v", all)
		r := q.start(t)
		r.AwaitCount(1)
		assert.Contains(t, r.Act("replay", 1, nil).History[1].Note, "no room")
		assert.Equal(t, all, q.take().MessageAttributes)
		r.Refused(http.StatusBadGateway, "is not text", rig.Action("replay", q.push(r, object{"base64": "AP8="})), nil)
	})
}
