// Package google is the driver for Google Cloud Pub/Sub.
package google

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	raw "cloud.google.com/go/pubsub/apiv1"
	pb "cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"gocloud.dev/gcp"
	"gocloud.dev/pubsub"
	"gocloud.dev/pubsub/batcher"
	"gocloud.dev/pubsub/gcppubsub"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/queue/cloud"
)

// Openers has the URL scheme of this package.
var Openers = map[string]cloud.Opener{gcppubsub.Scheme: open}

const (
	deadLetterPrefix = "CloudPubSubDeadLetterSource"
	maxAttributes    = 100
	maxNameBytes     = 256
	maxValueBytes    = 1024
)

var projectURL = regexp.MustCompile(`^(?:projects/)?([\w.:-]+)/?$`)

type driver struct {
	cloud.NamedInPaths
	project    gcp.ProjectID
	conn       *grpc.ClientConn
	publisher  *raw.PublisherClient
	subscriber *raw.SubscriberClient
	// topics remembers the topic of each subscription, which never changes.
	topics sync.Map
}

func open(ctx context.Context, location *url.URL) (cloud.Driver, error) {
	match := projectURL.FindStringSubmatch(location.Host + location.Path)
	if match == nil {
		return nil, errors.New("the URL ends with the project, as in gcppubsub://projects/shop")
	}
	// The credentials keep their context for as long as they are used.
	ctx = context.WithoutCancel(ctx)
	conn, err := dial(ctx)
	if err != nil {
		return nil, err
	}
	d := &driver{project: gcp.ProjectID(match[1]), conn: conn}
	if d.publisher, err = gcppubsub.PublisherClient(ctx, conn); err == nil {
		d.subscriber, err = gcppubsub.SubscriberClient(ctx, conn)
	}
	return d, err
}

func dial(ctx context.Context) (*grpc.ClientConn, error) {
	if emulator := os.Getenv("PUBSUB_EMULATOR_HOST"); emulator != "" {
		return grpc.NewClient(emulator, grpc.WithTransportCredentials(insecure.NewCredentials()))
	}
	credentials, err := gcp.DefaultCredentials(ctx)
	if err != nil {
		return nil, err
	}
	conn, _, err := gcppubsub.Dial(ctx, credentials.TokenSource)
	return conn, err
}

func (d *driver) Close() error { return d.conn.Close() }

func (d *driver) Subscribe(_ context.Context, source string) (*pubsub.Subscription, error) {
	return gcppubsub.OpenSubscription(d.subscriber, d.project, source, &gcppubsub.SubscriptionOptions{
		MaxBatchSize: cloud.MaxBatch, ReceiveBatcherOptions: batcher.Options{MaxHandlers: 2},
	}), nil
}

func (d *driver) Read(ctx context.Context, _ string, msg *pubsub.Message) (queue.Delivery, func() error) {
	var native *pb.PubsubMessage
	msg.As(&native)
	delivery := queue.Delivery{MessageID: native.GetMessageId(), Time: letter.At(native.GetPublishTime().AsTime())}
	record, attributes := &delivery.Record, native.GetAttributes()
	record.Value = append([]byte{}, native.GetData()...)
	if key := native.GetOrderingKey(); key != "" {
		record.Key = []byte(key)
	}
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		record.Headers = append(record.Headers, letter.Header{Name: name, Value: append([]byte{}, attributes[name]...)})
	}
	if subscription := attributes[deadLetterPrefix+"Subscription"]; subscription != "" {
		delivery.Reason = "Pub/Sub moved it after too many delivery attempts"
		if project := attributes[deadLetterPrefix+"SubscriptionProject"]; project == "" || project == string(d.project) {
			delivery.OriginTopic = d.topicOf(ctx, subscription)
		}
	}
	return delivery, cloud.Ack(msg)
}

// topicOf returns "" when it cannot tell, or the topic is in another project. The letter then needs a route.
func (d *driver) topicOf(ctx context.Context, subscription string) string {
	if known, isKnown := d.topics.Load(subscription); isKnown {
		return fmt.Sprint(known)
	}
	found, err := d.subscription(ctx, subscription)
	topic, isOurs := strings.CutPrefix(found.GetTopic(), path.Join("projects", string(d.project), "topics")+"/")
	if !isOurs {
		topic = ""
	}
	if code := status.Code(err); code == codes.OK || code == codes.PermissionDenied {
		d.topics.Store(subscription, topic)
	}
	return topic
}

func (d *driver) subscription(ctx context.Context, name string) (*pb.Subscription, error) {
	return d.subscriber.GetSubscription(ctx, &pb.GetSubscriptionRequest{Subscription: fmt.Sprintf("projects/%s/subscriptions/%s", d.project, name)})
}

// Backlog only checks the subscription: its size is known to Cloud Monitoring alone.
func (d *driver) Backlog(ctx context.Context, source string) (int64, error) {
	_, err := d.subscription(ctx, source)
	return 0, err
}

func (d *driver) Topic(_ context.Context, name string) (cloud.Topic, error) {
	return gcppubsub.OpenTopic(d.publisher, d.project, name, nil), nil
}

func (*driver) Write(out queue.Outgoing) (msg *pubsub.Message, note string, err error) {
	record := out.Record
	if err := cloud.CheckPlain(record); err != nil {
		return nil, "", err
	}
	if record.Key != nil && (len(record.Key) == 0 || len(record.Key) > maxValueBytes || !utf8.Valid(record.Key)) {
		return nil, "", fmt.Errorf("its key cannot be an ordering key, which is 1 to %d bytes of text", maxValueBytes)
	}
	attributes := map[string]string{}
	for _, h := range record.Headers {
		// Google's own clients write googclient_ attributes when they trace.
		isReserved := strings.HasPrefix(h.Name, "goog") && !strings.HasPrefix(h.Name, "googclient_")
		if h.Name == "" || len(h.Name) > maxNameBytes || !utf8.ValidString(h.Name) || isReserved {
			return nil, "", fmt.Errorf("the header %q has a name that Pub/Sub does not allow", h.Name)
		}
		if h.Value == nil || len(h.Value) > maxValueBytes || !utf8.Valid(h.Value) {
			return nil, "", fmt.Errorf("the header %q is not text of at most %d bytes", h.Name, maxValueBytes)
		}
		attributes[h.Name] = string(h.Value)
	}
	if note, err = cloud.MakeRoom(attributes, maxAttributes); err != nil {
		return nil, "", err
	}
	return cloud.Native(func(native *pb.PubsubMessage) {
		native.Data, native.Attributes, native.OrderingKey = record.Value, attributes, string(record.Key)
	}), note, nil
}
