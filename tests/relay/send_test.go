package relay_test

import (
	"encoding/base64"
	"fmt"
	"hash/fnv"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/tests/rig"
)

const send = "POST /send/orders"

func TestASendPutsTheListedHeadersOnTheRecord(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	relay := s.relay(anonymousProducer)
	c := relay.With("melp-partitionkey", "order-1").With("MELP-tenant-id", "acme").With("Cookie", "no").With("X-Other", "no").With("Authorization", "no")
	for _, name := range []string{
		"content-type", "content-encoding", "content-disposition", "content-language", "content-range", "ETag", "expires", "x-request-id", "x-correlation-id", "traceparent", "tracestate",
	} {
		c = c.With(name, "of "+name)
	}
	response := c.Do(send, "héllo")
	records := s.read(s.topic)
	require.Len(t, records, 1)
	assert.Equal(t, fmt.Sprintf(`{"partition":%d,"offset":0}`+"\n", records[0].Partition), response.Body)
	assert.Equal(t, []string{"of x-request-id", "of x-correlation-id"}, []string{response.Header.Get("X-Request-Id"), response.Header.Get("X-Correlation-Id")})
	assert.Equal(t, record{records[0].Partition, "order-1", "héllo", []string{
		"Content-Disposition=of content-disposition", "Content-Encoding=of content-encoding", "Content-Language=of content-language",
		"Content-Range=of content-range", "Content-Type=of content-type", "Etag=of ETag", "Expires=of expires", "Tenant-Id=acme",
		"Traceparent=of traceparent", "Tracestate=of tracestate", "X-Correlation-Id=of x-correlation-id", "X-Request-Id=of x-request-id",
	}}, records[0])
}

func TestASendWithNothingGetsIDsAndIsNoTombstone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	ids := s.relay(anonymousProducer).Do(send, nil).Header
	require.Len(t, ids.Get("X-Request-Id"), 36)
	assert.Equal(t, []string{"X-Correlation-Id=" + ids.Get("X-Correlation-Id"), "X-Request-Id=" + ids.Get("X-Request-Id")}, s.read(s.topic)[0].Headers)
	sent := s.Records(s.topic)[0]
	assert.Equal(t, [][]byte{nil, {}}, [][]byte{sent.Key, sent.Value})
}

func TestParallelSendsGetTheirOwnOffsetsAndKeysKeepTheirPartitions(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	java := s.Topic("java", 3)
	relay := s.relay(`producers: {kafka: [{id: orders, endpoint: main, topic: ${TOPIC}, auth: {anon: true}},
		{id: java, endpoint: main, topic: ` + java + `, auth: {anon: true}, partitioner: murmur2}]}`)
	var landed sync.Map
	var sending sync.WaitGroup
	for n := range 60 {
		sending.Go(func() {
			key := fmt.Sprint("key-", n)
			landed.Store(key, rig.Call[api.Sent](relay.With("Melp-PartitionKey", key), http.StatusOK, send, key))
			relay.With("Melp-PartitionKey", key).Do("POST /send/java", key)
		})
	}
	sending.Wait()
	records, offsets := s.read(s.topic), map[int32]int64{}
	require.Len(t, records, 60)
	for _, r := range records {
		hash := fnv.New32a()
		hash.Write([]byte(r.Key))
		partition := int32(hash.Sum32()) % 3
		got, _ := landed.Load(r.Value)
		assert.Equal(t, api.Sent{Partition: max(partition, -partition), Offset: offsets[r.Partition]}, got)
		assert.Equal(t, max(partition, -partition), r.Partition)
		offsets[r.Partition]++
	}
	for _, r := range s.read(java) {
		assert.EqualValues(t, kgo.StickyKeyPartitioner(nil).ForTopic("").Partition(&kgo.Record{Key: []byte(r.Key)}, 3), r.Partition)
	}
	metrics := relay.Do("GET /metrics", nil).Body
	assert.Contains(t, metrics, fmt.Sprintf(`melp_send_total{partition="0",topic=%q} %d`, s.topic, offsets[0]))
	assert.Contains(t, metrics, fmt.Sprintf(`melp_send_size_bytes_count{partition="0",topic=%q} %d`, s.topic, offsets[0]))
	assert.NotRegexp(t, "go_goroutines|process_cpu", metrics)
}

func TestAProducerLetsInOnlyWhomItsAuthNames(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.env = []string{"TOKEN=t0ken", "USER=ann"}
	relay := s.relay(`
producers:
  kafka:
    - {id: both, endpoint: main, topic: ${TOPIC}, auth: {bearer: ${TOKEN}, basic: {${USER}: "pass:word"}}}
    - {id: basic, endpoint: main, topic: ${TOPIC}, auth: {basic: {ann: secret}}}
    - {id: closed, endpoint: main, topic: ${TOPIC}, auth: {anon: true, fail: true}}
    - {id: off, endpoint: main, topic: ${TOPIC}, auth: {anon: true}, disabled: true}
    - {id: open, endpoint: main, topic: ${TOPIC}, auth: {anon: true}}
`)
	basic := func(login string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(login)) }
	admitted := 0
	for _, c := range []struct {
		id, authorization string
		status            int
	}{
		{"both", "Bearer t0ken", 200},
		{"both", "bearer t0ken", 200},
		{"both", basic("ann:pass:word"), 200},
		{"open", "Bearer any", 200},
		{"both", "", 401},
		{"both", "Bearer wrong", 401},
		{"both", basic("ann:pass"), 401},
		{"both", basic("nobody:"), 401},
		{"both", basic(":"), 401},
		{"basic", "Bearer ", 401},
		{"basic", "Bearer t0ken", 401},
		{"basic", "Basic %%%", 401},
		{"closed", "", 401},
		{"off", "", 400},
		{"unknown", "", 400},
	} {
		response := relay.With("Authorization", c.authorization).Do("POST /send/"+c.id, "v")
		if assert.Equal(t, c.status, response.Status, c); c.status == http.StatusBadRequest {
			assert.JSONEq(t, `{"error": "no such output"}`, response.Body)
		} else if c.status == http.StatusOK {
			admitted++
		}
	}
	assert.Equal(t, http.StatusForbidden, relay.With("Sec-Fetch-Site", "cross-site").Do("POST /send/open", "v").Status)
	assert.Len(t, s.read(s.topic), admitted)
	assert.NotContains(t, relay.Log.String(), "t0ken")
}

func TestASendThatFailsNeverAnswers200(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.topic = s.Topic("small", 1, "max.message.bytes", "2000")
	missing := s.Prefix + "missing"
	relay := s.relay(`producers: {kafka: [{id: orders, endpoint: main, topic: ${TOPIC}, auth: {anon: true}}, {id: missing, endpoint: main, topic: ` + missing + `, auth: {anon: true}}]}`)
	var sending sync.WaitGroup
	for n := range 20 {
		sending.Go(func() {
			response := relay.Do(send, strings.Repeat("x", 500+n%2*2000))
			assert.Equal(t, []int{http.StatusOK, http.StatusRequestEntityTooLarge}[n%2], response.Status, response.Body)
		})
	}
	sending.Wait()
	assert.Len(t, s.read(s.topic), 10)
	huge, err := relay.With("Expect", "100-continue").Try(send, strings.Repeat("x", 32<<20+1))
	require.NoError(t, err)
	assert.Equal(t, http.StatusRequestEntityTooLarge, huge.Status)

	response := relay.Do("POST /send/missing", "v")
	assert.Equal(t, http.StatusBadGateway, response.Status)
	assert.Contains(t, response.Body, "does not exist")
	assert.False(t, s.Exists(missing))
}

// With one replica, a real broker behaves the same at any acks, so this looks at the request itself.
func TestASendAsksForEveryReplicaAndIs503WithoutABroker(t *testing.T) {
	t.Parallel()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "orders"))
	require.NoError(t, err)
	defer cluster.Close()
	var acks atomic.Int32
	cluster.ControlKey(int16(kmsg.Produce), func(request kmsg.Request) (kmsg.Response, error, bool) { //nolint:staticcheck // kfake's order.
		acks.Store(int32(request.(*kmsg.ProduceRequest).Acks)) //nolint:forcetypeassert // By its key.
		return nil, nil, false
	})
	s := &site{t: t, topic: "orders", callback: rig.NewReceiver(t), endpoint: []string{"endpoint: " + cluster.ListenAddrs()[0]}}
	relay := s.relay(anonymousProducer)
	assert.Equal(t, http.StatusOK, relay.Do(send, "v").Status)
	assert.EqualValues(t, -1, acks.Load())

	cluster.Close()
	assert.Equal(t, http.StatusServiceUnavailable, relay.Do(send, "v").Status)
	assert.Contains(t, relay.AwaitReadiness(http.StatusServiceUnavailable), "kafka (endpoint main)")
	assert.Equal(t, http.StatusOK, relay.Do("GET /healthz", nil).Status)
}
