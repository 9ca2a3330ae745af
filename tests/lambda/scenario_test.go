package lambda_test

import (
	"fmt"
	"net/http"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
	"github.com/redrive/redrive/tests/workload"
)

// deployment is Redrive, and what its platform does for it.
type deployment struct {
	rig.Client
	deliver func([]*kgo.Record)
	tick    func()
}

func (f *functions) deployment() deployment {
	return deployment{
		Client: f.Client,
		deliver: func(records []*kgo.Record) {
			require.NoError(f.t, f.invoke(api.Ingest, workload.KafkaEvent(records...)))
		},
		tick: func() {
			for _, function := range allFunctions {
				require.NoError(f.t, f.invoke(function, []byte(workload.ScheduledEvent)))
			}
		},
	}
}

func binary(t *testing.T, configText string) deployment {
	p := rig.Serve(t, []string{"REDRIVE_CONFIG_TEXT=" + configText})
	return deployment{Client: p.With("Authorization", "Bearer secret"), deliver: func([]*kgo.Record) {}, tick: func() {}}
}

func configFor(t *testing.T, k *rig.Kafka) string {
	return fmt.Sprintf("store: %q\nkafka: %q\ntopics: %q\n", servers.Redis(t), k.Address, k.Prefix+"*.DLT") + auth
}

// failOrders returns the records as they were before they failed.
func failOrders(k *rig.Kafka, orders, dlt string) []*kgo.Record {
	records := []*kgo.Record{
		{Key: []byte{0, 0xff}, Value: []byte{0x80}, Headers: []kgo.RecordHeader{
			{Key: "h", Value: []byte("ë")}, {Key: "h", Value: []byte{}}, {Key: "null"},
		}},
		{Key: []byte{}},
		{Value: []byte{}},
	}
	for n, r := range records {
		failure := workload.StandardFailure(n)
		failure.Topic, failure.Partition = orders, 0
		k.Produce(dlt, &kgo.Record{Key: r.Key, Value: r.Value, Headers: append(failure.Headers(), r.Headers...)})
	}
	return records
}

func scenario(t *testing.T, start func(*testing.T, string) deployment) {
	k, webhook := rig.NewKafka(t), rig.NewReceiver(t)
	orders, dlt := k.Topic("orders", 1), k.Topic("orders.DLT", 1)
	d := start(t, configFor(t, k)+fmt.Sprintf("alerts: {every: 20ms, threshold: 2, off: new-group, channels: [{type: webhook, url: %q}]}", webhook.URL))
	awaitNotice := func(count int, words string) {
		rig.Eventually(t, "an alert", func() bool {
			d.tick()
			return len(webhook.Requests()) >= count
		})
		assert.Contains(t, webhook.Requests()[count-1].Body, words)
	}

	originals := failOrders(k, orders, dlt)
	d.deliver(k.Records(dlt))
	d.deliver(k.Records(dlt))
	letters := d.Await(3)
	assert.Equal(t, []string{dlt, orders}, []string{letters[0].Source.Topic, letters[0].Origin.Topic})
	d.With("Authorization", "Bearer wrong").Refused(http.StatusUnauthorized, "not known", "GET /v1/letters", nil)
	assert.Equal(t, http.StatusOK, d.Do("GET /docs", nil).Status)
	script := regexp.MustCompile(`/assets/\w+/main.js`).FindString(d.Do("GET /", nil).Body)
	assert.Contains(t, d.Do("GET "+script, nil).Header.Get("Content-Type"), "javascript")
	assert.Equal(t, "on-call", rig.Call[api.Session](d.Client, http.StatusOK, "GET /v1/session", nil).Name)
	awaitNotice(1, `"firing"`)

	for _, l := range letters {
		assert.Equal(t, "on-call", d.Act("replay", l.ID, nil).History[1].By)
	}
	replayed := k.Records(orders)
	require.Len(t, replayed, len(originals))
	for i, r := range replayed {
		own := append([]kgo.RecordHeader(nil), r.Headers[:len(r.Headers)-1]...)
		got := &kgo.Record{Key: r.Key, Value: r.Value, Headers: own}
		assert.Equal(t, originals[i], got)
	}
	awaitNotice(2, `"resolved"`)

	pushed := d.Push(object{"origin": object{"topic": orders}, "value": object{"text": "v"}})
	assert.Equal(t, "dropped", d.Act("drop", pushed.ID, nil).State)
}

func TestTheScenarioOnTheBinary(t *testing.T) { scenario(t, binary) }

func TestTheScenarioOnTheHandlers(t *testing.T) {
	scenario(t, func(t *testing.T, configText string) deployment { return inProcess(t, configText).deployment() })
}

func TestARecordIsOneLetterWhicheverWayItComes(t *testing.T) {
	k := rig.NewKafka(t)
	dlt, configText := k.Topic("orders.DLT", 1), configFor(t, k)
	failOrders(k, "orders", dlt)
	d := inProcess(t, configText).deployment()
	d.tick()
	assert.Contains(t, d.Stats().Sources[0].Problem, "nothing has read this topic")

	d.deliver(k.Records(dlt))
	d.tick()
	assert.Equal(t, []any{"", int64(0)}, []any{d.Stats().Sources[0].Problem, d.Stats().Sources[0].Lag})

	k.Produce(dlt, &kgo.Record{Value: []byte("last")})
	b := binary(t, configText)
	rig.Eventually(t, "the last record", func() bool {
		letters := b.List("")
		return string(rig.Raw(letters[len(letters)-1].Value)) == "last"
	})
	b.AwaitCount(4)
}

func TestTheIngestFunctionServesSend(t *testing.T) {
	k := rig.NewKafka(t)
	orders := k.Topic("orders", 1)
	f := inProcess(t, configFor(t, k)+fmt.Sprintf("producers: {kafka: [{id: orders, topic: %s, auth: {bearer: own}}]}", orders))
	assert.Equal(t, http.StatusUnauthorized, f.Do("POST /send/orders", "v").Status, "an admin's token is not the producer's")
	assert.Equal(t, api.Sent{}, rig.Call[api.Sent](f.With("Authorization", "Bearer own").With("Melp-PartitionKey", "k"), http.StatusOK, "POST /send/orders", "\xff"))
	sent := k.Records(orders)[0]
	assert.Equal(t, []string{"k", "\xff"}, []string{string(sent.Key), string(sent.Value)})
}
