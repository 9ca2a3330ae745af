package rabbit

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue/cloud"
)

// A message's properties are kept as headers with this before their names.
const propertyPrefix = "amqp."

func textProperties(p *amqp.Publishing) map[string]*string {
	return map[string]*string{
		"content-type": &p.ContentType, "content-encoding": &p.ContentEncoding, "correlation-id": &p.CorrelationId, "reply-to": &p.ReplyTo,
		"expiration": &p.Expiration, "message-id": &p.MessageId, "type": &p.Type, "user-id": &p.UserId, "app-id": &p.AppId,
	}
}

func recordOf(d *amqp.Delivery) letter.Record {
	record := letter.Record{Value: append([]byte{}, d.Body...)}
	properties := amqp.Table{}
	for name, value := range textProperties(&amqp.Publishing{
		ContentType: d.ContentType, ContentEncoding: d.ContentEncoding, CorrelationId: d.CorrelationId, ReplyTo: d.ReplyTo,
		Expiration: d.Expiration, MessageId: d.MessageId, Type: d.Type, UserId: d.UserId, AppId: d.AppId,
	}) {
		if *value != "" {
			properties[name] = *value
		}
	}
	if d.Priority != 0 {
		properties["priority"] = strconv.Itoa(int(d.Priority))
	}
	if !d.Timestamp.IsZero() {
		properties["timestamp"] = strconv.FormatInt(d.Timestamp.Unix(), 10)
	}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		record.Headers = append(record.Headers, headerOf(propertyPrefix+name, properties[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(d.Headers)) {
		record.Headers = append(record.Headers, headerOf(name, d.Headers[name]))
	}
	return record
}

// diedAt is the time of the newest entry of x-death, or negative.
func diedAt(headers amqp.Table) letter.Instant {
	if deaths, _ := headers["x-death"].([]any); len(deaths) > 0 {
		death, _ := deaths[0].(amqp.Table)
		if at, known := death["time"].(time.Time); known {
			return letter.At(at)
		}
	}
	return -1
}

// setAside renames what RabbitMQ would act on: it sends copies to the queues in CC and BCC, and
// refuses a user id that is not the sender's.
func setAside(record letter.Record, user string) (_ letter.Record, note string) {
	var notes []string
	record.Headers = slices.Clone(record.Headers)
	for i, h := range record.Headers {
		if h.Name == "CC" || h.Name == "BCC" || h.Name == propertyPrefix+"user-id" && string(h.Value) != user {
			record.Headers[i].Name = "original-" + h.Name
			notes = append(notes, h.Name+" went as the header "+record.Headers[i].Name)
		}
	}
	return record, strings.Join(notes, "; ")
}

func publishingOf(record letter.Record) (amqp.Publishing, error) {
	p := amqp.Publishing{Body: record.Value, DeliveryMode: amqp.Persistent, Headers: amqp.Table{}}
	if err := cloud.CheckPlain(record); err != nil {
		return p, err
	}
	if record.Key != nil {
		record.Headers = append(slices.Clip(record.Headers), letter.Header{Name: letter.KeyHeader, Value: record.Key})
	}
	for _, h := range record.Headers {
		if err := set(&p, h); err != nil {
			return p, fmt.Errorf("the header %q %w", h.Name, err)
		}
	}
	return p, nil
}

func set(p *amqp.Publishing, h letter.Header) (err error) {
	// The client would cut a longer name or property short without a word.
	errTooLong := errors.New("is over 255 bytes")
	name, isProperty := strings.CutPrefix(h.Name, propertyPrefix)
	switch text := textProperties(p)[name]; {
	case len(h.Name) > math.MaxUint8, isProperty && text != nil && len(h.Value) > math.MaxUint8:
		return errTooLong
	case isProperty && text != nil:
		*text = string(h.Value)
	case isProperty && name == "priority":
		p.Priority, err = parse[uint8](h.Value)
	case isProperty && name == "timestamp":
		var seconds int64
		seconds, err = parse[int64](h.Value)
		p.Timestamp = time.Unix(seconds, 0)
	default:
		p.Headers[h.Name], err = fieldOf(h)
	}
	return err
}
