//go:build real

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/IBM/sarama"
	"github.com/google/uuid"
)

// plainSender takes an address to listen on, a broker and a topic. It is a sync producer, at acks=all.
func plainSender(args []string) {
	settings := sarama.NewConfig()
	settings.Producer.RequiredAcks, settings.Producer.Return.Successes = sarama.WaitForAll, true
	producer := must(sarama.NewSyncProducer(args[1:2], settings))
	http.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	http.HandleFunc("POST /send/orders", func(w http.ResponseWriter, r *http.Request) {
		record := &sarama.ProducerMessage{Topic: args[2], Value: sarama.ByteEncoder(must(io.ReadAll(r.Body)))}
		if key := r.Header.Get("Melp-PartitionKey"); key != "" {
			record.Key = sarama.StringEncoder(key)
		}
		for name, value := range map[string]string{"Content-Type": r.Header.Get("Content-Type"), "X-Request-Id": uuid.NewString(), "X-Correlation-Id": uuid.NewString()} {
			record.Headers = append(record.Headers, sarama.RecordHeader{Key: []byte(name), Value: []byte(value)})
			w.Header().Set(name, value)
		}
		partition, offset, err := producer.SendMessage(record)
		check(err)
		check(json.NewEncoder(w).Encode(map[string]int64{"partition": int64(partition), "offset": offset}))
	})
	check((&http.Server{Addr: args[0], ReadHeaderTimeout: time.Minute}).ListenAndServe())
}

// plainDeliverer takes a broker, a group, a topic and a URL. It posts one record of a partition at a time.
func plainDeliverer(args []string) {
	settings := sarama.NewConfig()
	settings.Consumer.Offsets.Initial = sarama.OffsetOldest
	group := must(sarama.NewConsumerGroup(args[:1], args[1], settings))
	for {
		check(group.Consume(context.Background(), args[2:3], plainCallback(args[3])))
	}
}

type plainCallback string

func (plainCallback) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (plainCallback) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (url plainCallback) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for record := range claim.Messages() {
		request := must(http.NewRequestWithContext(session.Context(), http.MethodPost, string(url), bytes.NewReader(record.Value)))
		for _, h := range record.Headers {
			request.Header.Add(string(h.Key), string(h.Value))
		}
		request.Header.Set("Melp-Topic", record.Topic)
		request.Header.Set("Melp-Partition", strconv.Itoa(int(record.Partition)))
		request.Header.Set("Melp-Offset", strconv.FormatInt(record.Offset, 10))
		request.Header.Set("Melp-PartitionKey", string(record.Key))
		response, err := client.Do(request)
		check(err)
		must(io.Copy(io.Discard, response.Body))
		check(response.Body.Close())
		session.MarkMessage(record, "")
	}
	return nil
}
