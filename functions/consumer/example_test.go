package consumer_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/redrive/redrive/functions/consumer"
)

type Order struct {
	ID int `json:"id"`
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A consumer whose failures go through orders-retry, and in the end to orders.DLT.
func Example() {
	// This stands in for a real broker.
	cluster := must(kfake.NewCluster(kfake.SeedTopics(1, "orders", "orders-retry", "orders.DLT")))
	defer cluster.Close()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	kafka := consumer.Kafka{Brokers: cluster.ListenAddrs()}
	publisher := must(kafka.Publisher())
	defer publisher.Close()
	billing := must(consumer.New(consumer.Config{
		Group:      "billing",
		Publisher:  publisher,
		Redelivery: &consumer.Backoff{Retries: 5, Delay: 100 * time.Millisecond, Multiplier: 2, MaxDelay: time.Minute},
	}))

	gatewayIsUp := false
	router := must(message.NewRouter(message.RouterConfig{}, nil))
	if err := billing.AddHandler(router, "orders", kafka.Subscriber, func(msg *message.Message) error {
		var order Order
		if err := json.Unmarshal(msg.Payload, &order); err != nil {
			return consumer.Permanent(err)
		}
		if !gatewayIsUp {
			gatewayIsUp = true
			fmt.Println("order", order.ID, "has to wait")
			return errors.New("the payment gateway is down")
		}
		fmt.Println("order", order.ID, "is paid")
		stop()
		return nil
	}); err != nil {
		panic(err)
	}

	sender := must(kafka.Sender(consumer.SenderConfig{}))
	sender.Send(ctx, "orders", Order{ID: 7}, consumer.WithKey("order-7"))
	if err := errors.Join(sender.Close(), router.Run(ctx)); err != nil {
		panic(err)
	}
	// Output:
	// order 7 has to wait
	// order 7 is paid
}
