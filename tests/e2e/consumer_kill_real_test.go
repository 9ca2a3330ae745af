//go:build real

package e2e_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/functions/consumer"
	"github.com/redrive/redrive/tests/rig"
)

// The test binary runs as a consumer when this holds a broker, a topic and the step at which to die.
const consumerVariable = "REDRIVE_TEST_CONSUMER"

func init() {
	if args := strings.Split(os.Getenv(consumerVariable), ","); len(args) == 3 {
		panic(runDoomedConsumer(args[0], args[1], args[2]))
	}
}

type stepPublisher struct {
	message.Publisher
	reach func(step string)
}

func (p stepPublisher) Publish(topic string, messages ...*message.Message) error {
	write := "the dead letter"
	if strings.HasSuffix(topic, "-retry") {
		write = "the redelivery"
	}
	p.reach("before writing " + write)
	err := p.Publisher.Publish(topic, messages...)
	p.reach("after writing " + write)
	return err
}

func runDoomedConsumer(broker, topic, fatalStep string) error {
	reach := func(step string) {
		if step == fatalStep {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		}
	}
	kafka := consumer.Kafka{Brokers: []string{broker}, Configure: func(c *sarama.Config) {
		// An acknowledgement that came too early is then committed at once, and so shows as a loss.
		c.Consumer.Offsets.AutoCommit.Enable = false
		c.Consumer.Group.Session.Timeout, c.Consumer.Group.Heartbeat.Interval = 6*time.Second, time.Second
	}}
	publisher, err := kafka.Publisher()
	if err != nil {
		return err
	}
	c, err := consumer.New(consumer.Config{
		Group: topic, Publisher: stepPublisher{publisher, reach}, Redelivery: &consumer.Backoff{Retries: 1, Delay: 2 * time.Second},
	})
	if err != nil {
		return err
	}
	router, err := message.NewRouter(message.RouterConfig{}, nil)
	if err != nil {
		return err
	}
	isRedelivery := func(msg *message.Message) bool { return message.SubscribeTopicFromCtx(msg.Context()) != topic }
	router.AddMiddleware(func(next message.HandlerFunc) message.HandlerFunc {
		return func(msg *message.Message) ([]*message.Message, error) {
			if isRedelivery(msg) {
				time.AfterFunc(100*time.Millisecond, func() { reach("while waiting") })
			}
			return next(msg)
		}
	})
	err = c.AddHandler(router, topic, kafka.Subscriber, func(msg *message.Message) error {
		reach(map[bool]string{false: "in the handler", true: "in the handler again"}[isRedelivery(msg)])
		return errOutOfStock
	})
	return errors.Join(err, router.Run(context.Background()))
}

func TestAConsumerKilledAtAnyStepLosesNoMessage(t *testing.T) {
	t.Parallel()
	for _, step := range []string{
		"in the handler", "before writing the redelivery", "after writing the redelivery", "while waiting",
		"in the handler again", "before writing the dead letter", "after writing the dead letter",
	} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			s := openShop(t)
			retries := s.Topic("orders-retry", 1)
			s.Produce(s.orders, text("k", "precious"))
			start := func(fatalStep string) *exec.Cmd {
				ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
				t.Cleanup(cancel)
				process := exec.CommandContext(ctx, os.Args[0])
				process.Env, process.Stderr = []string{consumerVariable + "=" + s.Address + "," + s.orders + "," + fatalStep}, t.Output()
				require.NoError(t, process.Start())
				return process
			}
			require.ErrorContains(t, start(step).Wait(), "killed")
			survivor := start("never")
			t.Cleanup(func() { _ = survivor.Wait() })

			rig.Eventually(t, "all to be acknowledged", func() bool {
				return s.Committed(s.orders, s.orders) == 1 && s.Committed(s.orders+"-retry", retries) == int64(len(s.Records(retries)))
			})
			dead := s.Records(s.dlt)
			assert.True(t, slices.Contains([]int{1, 2}, len(dead)), "at least once, and twice only through the kill")
			for _, l := range s.Await(len(dead)) {
				assert.Equal(t, []any{"precious", s.orders, int64(0)}, []any{*l.Value.Text, l.Origin.Topic, *l.Origin.Offset})
			}
		})
	}
}
