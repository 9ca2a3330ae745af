package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	wmkafka "github.com/ThreeDotsLabs/watermill-kafka/v3/pkg/kafka"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"

	"github.com/redrive/redrive/internal/queue/kafka"
)

const (
	firstOrders = 60
	orderEvery  = 3 * time.Second
	keyField    = "order"
)

// openShop runs billing and shipping as ordinary Watermill consumers, and places orders.
func (d *Demo) openShop(ctx context.Context) error {
	settings, err := (&kafka.Config{}).Sarama()
	if err != nil {
		return err
	}
	marshaler := wmkafka.NewWithPartitioningMarshaler(func(_ string, msg *message.Message) (string, error) {
		return msg.Metadata.Get(keyField), nil
	})
	publisher, err := wmkafka.NewPublisher(wmkafka.PublisherConfig{Brokers: d.Brokers, Marshaler: marshaler, OverwriteSaramaConfig: settings}, nil)
	if err != nil {
		return err
	}
	publish := func(topic string, order int, payload []byte) error {
		msg := message.NewMessage(watermill.NewUUID(), payload)
		msg.Metadata.Set(keyField, fmt.Sprintf("order-%d", order))
		return publisher.Publish(topic, msg)
	}

	router, err := message.NewRouter(message.RouterConfig{}, nil)
	if err != nil {
		return err
	}
	s := newShop()
	for _, consumer := range []struct {
		group, topic string
		handle       func(payload []byte) error
	}{
		{"shipping", shipmentsTopic, s.ship},
		{"billing", ordersTopic, func(payload []byte) error {
			parcel, err := s.bill(payload)
			if err != nil {
				return err
			}
			if payload, err = json.Marshal(parcel); err != nil {
				return err
			}
			return publish(shipmentsTopic, parcel.Order, payload)
		}},
	} {
		subscriber, err := wmkafka.NewSubscriber(wmkafka.SubscriberConfig{
			Brokers: d.Brokers, Unmarshaler: marshaler, ConsumerGroup: consumer.group, OverwriteSaramaConfig: settings,
		}, nil)
		if err != nil {
			return err
		}
		poisonQueue, err := middleware.PoisonQueue(publisher, consumer.topic+deadLetterSuffix)
		if err != nil {
			return err
		}
		router.AddConsumerHandler(consumer.group, consumer.topic, subscriber, func(msg *message.Message) error {
			return consumer.handle(msg.Payload)
		}).AddMiddleware(poisonQueue, middleware.Recoverer)
	}

	d.running.Go(func() {
		defer publisher.Close()
		ordering := make(chan struct{})
		go func() {
			defer close(ordering)
			placeOrders(ctx, func(n int) error { return publish(ordersTopic, n, newOrder(n)) })
		}()
		_ = router.Run(ctx)
		<-ordering
	})
	return nil
}

func placeOrders(ctx context.Context, place func(n int) error) {
	ticker := time.NewTicker(orderEvery)
	defer ticker.Stop()
	for n := 1; ctx.Err() == nil && place(n) == nil; n++ {
		if n >= firstOrders {
			select {
			case <-ticker.C:
			case <-ctx.Done():
			}
		}
	}
}
