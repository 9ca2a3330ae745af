package demo

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/redrive/redrive/functions/consumer"
)

const (
	firstOrders = 480
	orderEvery  = 3 * time.Second
	retries     = 2
)

// openShop runs billing and shipping as Watermill consumers, and places orders.
func (d *Demo) openShop(ctx context.Context) error {
	// The log is Redrive's. What becomes of the shop's messages shows in its API.
	quiet := slog.New(slog.DiscardHandler)
	kafka := consumer.Kafka{Brokers: d.Brokers, Logger: quiet}
	router, err := message.NewRouter(message.RouterConfig{}, nil)
	if err != nil {
		return err
	}
	publisher, err := kafka.Publisher()
	if err != nil {
		return err
	}
	d.closers = append(d.closers, publisher)
	sender, err := kafka.Sender(consumer.SenderConfig{})
	if err != nil {
		return err
	}
	d.closers = append(d.closers, sender)

	consume := func(group, topic string, handle message.NoPublishHandlerFunc) error {
		c, err := consumer.New(consumer.Config{
			Group: group, Publisher: publisher, Retry: &consumer.Backoff{Retries: retries, Delay: 10 * time.Millisecond}, Logger: quiet,
		})
		if err != nil {
			return err
		}
		return c.AddHandler(router, topic, kafka.Subscriber, handle)
	}
	s := newShop(sender)
	if err := errors.Join(consume("billing", ordersTopic, s.bill), consume("shipping", shipmentsTopic, s.ship)); err != nil {
		return err
	}
	d.running.Go(func() { _ = router.Run(ctx) })
	d.running.Go(func() { placeOrders(ctx, sender) })
	return nil
}

func placeOrders(ctx context.Context, sender *consumer.Sender) {
	ticker := time.NewTicker(orderEvery)
	defer ticker.Stop()
	for n := 1; ctx.Err() == nil; n++ {
		if sender.Send(ctx, ordersTopic, newOrder(n), keyOf(n)); n >= firstOrders {
			select {
			case <-ticker.C:
			case <-ctx.Done():
			}
		}
	}
}
