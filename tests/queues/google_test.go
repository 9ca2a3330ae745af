package queues_test

import (
	"maps"
	"net"
	"testing"

	"cloud.google.com/go/pubsub/pstest"
	pb "cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/tests/rig"
)

func TestPubSub(t *testing.T) {
	const topics, subscriptions = "projects/shop/topics/", "projects/shop/subscriptions/"
	conform(t, func(t *testing.T) *broker {
		server := pstest.NewServer()
		t.Cleanup(func() { _ = server.Close() })
		_, port, _ := net.SplitHostPort(server.Addr)
		t.Setenv("PUBSUB_EMULATOR_HOST", "127.0.0.1:"+port)
		for topic, subscription := range map[string]string{"orders": "billing", "dead": "dead-letters"} {
			_, err := server.GServer.CreateTopic(t.Context(), &pb.Topic{Name: topics + topic})
			require.NoError(t, err)
			_, err = server.GServer.CreateSubscription(t.Context(), &pb.Subscription{Name: subscriptions + subscription, Topic: topics + topic, AckDeadlineSeconds: 10})
			require.NoError(t, err)
		}
		b := &broker{config: cloudConfig("gcppubsub://projects/shop", "dead-letters"), origin: "orders", dlq: "dead-letters"}
		// pstest does not add the attributes that Pub/Sub does.
		b.fail = func(m message) {
			attributes := map[string]string{
				"CloudPubSubDeadLetterSourceSubscription": "billing", "CloudPubSubDeadLetterSourceSubscriptionProject": "shop",
				"CloudPubSubDeadLetterSourceDeliveryCount": "5",
			}
			maps.Copy(attributes, m.headers)
			server.Publish(topics+"dead", []byte(m.value), attributes)
		}
		b.next = func() message {
			var pulled *pb.PullResponse
			rig.Eventually(t, "a message", func() bool {
				pulled, _ = server.GServer.Pull(t.Context(), &pb.PullRequest{Subscription: subscriptions + "billing", MaxMessages: 1})
				return len(pulled.GetReceivedMessages()) > 0
			})
			got := pulled.GetReceivedMessages()[0].GetMessage()
			return message{string(got.GetData()), maps.Clone(got.GetAttributes())}
		}
		return b
	})
}
