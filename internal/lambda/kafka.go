package lambda

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/queue/kafka"
)

// kafkaEvent is ours, because that of aws-lambda-go turns null into empty, and refuses some bytes.
type kafkaEvent struct {
	BootstrapServers string                   `json:"bootstrapServers"`
	Records          map[string][]kafkaRecord `json:"records"`
}

// Key, value and headers stay raw, so that one which makes no sense fails nothing but itself.
type kafkaRecord struct {
	Topic     string         `json:"topic"`
	Partition int32          `json:"partition"`
	Offset    int64          `json:"offset"`
	Timestamp *int64         `json:"timestamp"`
	Key       jsontext.Value `json:"key"`
	Value     jsontext.Value `json:"value"`
	Headers   jsontext.Value `json:"headers"`
}

func (h *Handler) storeKafkaEvent(ctx context.Context, event *kafkaEvent) error {
	endpoint, err := h.endpointOf(event.BootstrapServers)
	if err != nil {
		return err
	}
	var deliveries []queue.Delivery
	positions := map[string]letter.Position{}
	for _, partition := range slices.Sorted(maps.Keys(event.Records)) {
		for _, record := range event.Records[partition] {
			if record.Topic == "" {
				return errors.New("a record of the Kafka event names no topic")
			}
			delivery := record.delivery(endpoint)
			deliveries = append(deliveries, delivery)
			positions[kafka.DeliveredKey(delivery.Source)] = letter.Position{Offset: record.Offset + 1}
		}
	}
	if len(deliveries) == 0 {
		return nil
	}
	if err := h.store(ctx, endpoint, deliveries); err != nil {
		return err
	}
	return h.app.Store.SavePositions(ctx, positions)
}

// endpointOf must not guess among several, since the endpoint is part of a record's identity.
func (h *Handler) endpointOf(bootstrapServers string) (string, error) {
	if len(h.app.Clusters) == 0 {
		return config.DefaultEndpoint, nil
	}
	names := slices.Sorted(maps.Keys(h.app.Clusters))
	if len(names) > 1 {
		names = slices.DeleteFunc(names, func(name string) bool {
			return !slices.ContainsFunc(strings.Split(bootstrapServers, ","), h.app.Clusters[name].HasBroker)
		})
	}
	if len(names) != 1 {
		return "", fmt.Errorf("the event's brokers, %s, are those of %d endpoints in the config, not of one", bootstrapServers, len(names))
	}
	return names[0], nil
}

func (r *kafkaRecord) delivery(endpoint string) queue.Delivery {
	d := queue.Delivery{Source: letter.Place{Endpoint: endpoint, Topic: r.Topic, Partition: r.Partition, Offset: r.Offset}, Time: -1}
	if r.Timestamp != nil {
		d.Time = letter.Instant(max(*r.Timestamp, -1))
	}
	var keyOK, valueOK, headersOK bool
	d.Record.Key, keyOK = decodeBase64(r.Key)
	d.Record.Value, valueOK = decodeBase64(r.Value)
	if d.Record.Headers, headersOK = decodeHeaders(r.Headers); !headersOK {
		d.Record.Headers = []letter.Header{{Name: letter.HeaderPrefix + "unread-headers", Value: r.Headers}}
	}
	switch {
	case !keyOK || !valueOK:
		d.Problem = "the event's key or value was not base64, and is kept as it came"
	case !headersOK:
		d.Problem = "the event's headers were not lists of bytes, and are kept as they came"
	}
	return d
}

// decodeBase64 returns what it cannot decode as it is.
func decodeBase64(field jsontext.Value) (decoded []byte, ok bool) {
	if kind := field.Kind(); kind == jsontext.KindInvalid || kind == jsontext.KindNull {
		return nil, true
	}
	text, err := jsontext.AppendUnquote([]byte{}, field)
	if err != nil {
		return field, false
	}
	if decoded, err = base64.StdEncoding.AppendDecode([]byte{}, text); err != nil {
		return text, false
	}
	return decoded, true
}

// Lambda writes a header's bytes as Java's, from -128 to 127. Emulators write 0 to 255.
func decodeHeaders(field jsontext.Value) (headers []letter.Header, ok bool) {
	var entries []map[string]byteList
	if field != nil && jsonv2.Unmarshal(field, &entries) != nil {
		return nil, false
	}
	for _, entry := range entries {
		for _, name := range slices.Sorted(maps.Keys(entry)) {
			headers = append(headers, letter.Header{Name: name, Value: entry[name]})
		}
	}
	return headers, true
}

type byteList []byte

var errNotBytes = errors.New("not a list of bytes")

// UnmarshalJSON reads the numbers itself. A stack trace is thousands of them, and most of an event.
func (b *byteList) UnmarshalJSON(list []byte) error {
	if string(list) == "null" {
		*b = nil
		return nil
	}
	if list[0] != '[' {
		return errNotBytes
	}
	*b = make([]byte, 0, len(list)/3)
	number, sign, inNumber := 0, 1, false
	for _, c := range list[1:] {
		switch {
		case c >= '0' && c <= '9' && number <= math.MaxUint8:
			number, inNumber = number*10+int(c-'0'), true
		case c == '-':
			sign = -1
		case c <= ' ', c == ']' && !inNumber:
		case (c == ',' || c == ']') && sign*number >= math.MinInt8 && number <= math.MaxUint8:
			*b = append(*b, byte(sign*number)) //nolint:gosec // Either spelling of a byte has these bits.
			number, sign, inNumber = 0, 1, false
		default:
			return errNotBytes
		}
	}
	return nil
}
