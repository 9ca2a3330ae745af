package router

import (
	"log/slog"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"

	"github.com/redrive/redrive/internal/queue"
)

// poisonSink counts a record and sends it to the poison topic or, failing that, to the store as it is.
// After an error the record is not acknowledged, and is read again.
type poisonSink struct {
	topic    message.Publisher
	receiver Receiver
	log      *slog.Logger
}

func (p *poisonSink) Publish(topic string, messages ...*message.Message) error {
	for _, msg := range messages {
		ctx, delivery := msg.Context(), queue.BatchOf(msg).Deliveries[0]
		if err := p.receiver.Poisoned(ctx, delivery); err != nil {
			return err
		}
		if p.topic != nil {
			err := p.topic.Publish(topic, msg)
			if err == nil {
				continue
			}
			p.log.Error("the poison topic did not take a record, so it is stored raw", "error", err)
		}
		if err := p.receiver.StoreRaw(ctx, delivery, msg.Metadata.Get(middleware.ReasonForPoisonedKey)); err != nil {
			return err
		}
	}
	return nil
}

func (*poisonSink) Close() error { return nil }
