// Package aws is the driver for SQS, standard and FIFO, and for SNS as a destination.
package aws

import (
	"context"
	"errors"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"
	gcaws "gocloud.dev/aws"
	"gocloud.dev/pubsub"
	"gocloud.dev/pubsub/awssnssqs"
	"gocloud.dev/pubsub/batcher"

	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/queue/cloud"
)

// Openers has the URL schemes of this package.
var Openers = map[string]cloud.Opener{awssnssqs.SQSScheme: openSQS, awssnssqs.SNSScheme: openSNS}

var (
	account     = regexp.MustCompile(`^/\d{12}$`)
	sqsHost     = regexp.MustCompile(`^sqs\.([a-z0-9-]+)\.amazonaws\.com`)
	topicPrefix = regexp.MustCompile(`^arn:[\w-]+:sns:([a-z0-9-]+):\d{12}$`)
)

// configFor takes the region from the URL's own host or ARN, unless its query names one.
func configFor(ctx context.Context, location *url.URL, regionMatch []string) (aws.Config, error) {
	query := location.Query()
	if regionMatch != nil && !query.Has("region") {
		query.Set("region", regionMatch[1])
	}
	return gcaws.V2ConfigFromURLParams(ctx, query)
}

type sqsDriver struct {
	cloud.NamedInPaths
	// arnPart is the region and the account, as they stand in the ARN of a queue.
	arnPart string
	client  *sqs.Client
	account string
	// isEmulated means that the server is not AWS's own, and may not say where a message came from.
	isEmulated bool
}

func openSQS(ctx context.Context, location *url.URL) (cloud.Driver, error) {
	owner := strings.TrimSuffix(location.Path, "/")
	if !account.MatchString(owner) {
		return nil, errors.New("the URL ends with the account, as in awssqs://sqs.eu-west-1.amazonaws.com/123456789012")
	}
	config, err := configFor(ctx, location, sqsHost.FindStringSubmatch(location.Host))
	return &sqsDriver{
		client: sqs.NewFromConfig(config), account: "https://" + location.Host + owner + "/",
		arnPart: ":sqs:" + config.Region + ":" + owner[1:] + ":", isEmulated: location.Query().Has("endpoint"),
	}, err
}

// IsSource reports whether the endpoint reads the queue with an ARN.
func IsSource(endpoint *cloud.Endpoint, arn string) bool {
	d, isSQS := endpoint.Driver.(*sqsDriver)
	return isSQS && slices.ContainsFunc(endpoint.Sources, func(source string) bool { return strings.HasSuffix(arn, d.arnPart+source) })
}

func (d *sqsDriver) Subscribe(ctx context.Context, source string) (*pubsub.Subscription, error) {
	const perRequest = 10
	return awssnssqs.OpenSubscription(ctx, d.client, d.account+source, &awssnssqs.SubscriptionOptions{
		Raw: true, WaitTime: 20 * time.Second, ReceiveBatcherOptions: batcher.Options{MaxHandlers: cloud.MaxBatch / perRequest},
	}), nil
}

func (d *sqsDriver) Read(ctx context.Context, source string, msg *pubsub.Message) (queue.Delivery, func() error) {
	var native sqstypes.Message
	msg.As(&native)
	delivery := Read(&native)
	// On AWS, a message that names no source was put there directly, and a guess would be wrong.
	if delivery.OriginTopic == "" && d.isEmulated {
		out, err := d.client.ListDeadLetterSourceQueues(ctx, &sqs.ListDeadLetterSourceQueuesInput{QueueUrl: new(d.account + source)})
		if err == nil && len(out.QueueUrls) == 1 {
			delivery.OriginTopic, delivery.Reason = path.Base(out.QueueUrls[0]), movedReason
		}
	}
	return delivery, cloud.Ack(msg)
}

func (d *sqsDriver) Backlog(ctx context.Context, source string) (int64, error) {
	// Those that intake has received, and not yet stored, count too.
	const waiting, inHand = sqstypes.QueueAttributeNameApproximateNumberOfMessages, sqstypes.QueueAttributeNameApproximateNumberOfMessagesNotVisible
	out, err := d.client.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{
		QueueUrl: new(d.account + source), AttributeNames: []sqstypes.QueueAttributeName{waiting, inHand},
	})
	if err != nil {
		return 0, err
	}
	visible, visibleErr := strconv.ParseInt(out.Attributes[string(waiting)], 10, 64)
	hidden, hiddenErr := strconv.ParseInt(out.Attributes[string(inHand)], 10, 64)
	return visible + hidden, errors.Join(visibleErr, hiddenErr)
}

func (d *sqsDriver) Topic(ctx context.Context, name string) (cloud.Topic, error) {
	return awssnssqs.OpenSQSTopic(ctx, d.client, d.account+name, nil), nil
}

func (*sqsDriver) Close() error { return nil }

type snsDriver struct {
	cloud.NamedInPaths
	client *sns.Client
	prefix string
}

func openSNS(ctx context.Context, location *url.URL) (cloud.Driver, error) {
	prefix := strings.TrimPrefix(location.Path, "/")
	match := topicPrefix.FindStringSubmatch(prefix)
	if match == nil {
		return nil, errors.New("the URL ends with the account, as in awssns:///arn:aws:sns:eu-west-1:123456789012")
	}
	config, err := configFor(ctx, location, match)
	return &snsDriver{client: sns.NewFromConfig(config), prefix: prefix + ":"}, err
}

var errNoSources = errors.New("SNS has nothing to read; its dead letters are in an SQS queue")

func (*snsDriver) Subscribe(context.Context, string) (*pubsub.Subscription, error) {
	return nil, errNoSources
}

func (*snsDriver) Read(context.Context, string, *pubsub.Message) (queue.Delivery, func() error) {
	return queue.Delivery{}, func() error { return errNoSources }
}

func (*snsDriver) Backlog(context.Context, string) (int64, error) { return 0, errNoSources }

func (d *snsDriver) Topic(ctx context.Context, name string) (cloud.Topic, error) {
	return awssnssqs.OpenSNSTopic(ctx, d.client, d.prefix+name, nil), nil
}

func (*snsDriver) Close() error { return nil }
