//go:build real

// Package limits_test shows that no input or load takes a process past 512 MiB.
package limits_test

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
)

func TestMain(m *testing.M) { rig.Main(m) }

const capMiB = 512

// serve gives Go the limit that Redrive would take from a container of that size. Its peak must stay below the size.
func serve(t *testing.T, flags ...string) *rig.Process {
	redis, err := servers.StartRedis(t.TempDir(), "--auto-aof-rewrite-percentage", "0")
	require.NoError(t, err)
	t.Cleanup(redis.Kill)
	p := rig.Serve(t, []string{fmt.Sprint("GOMEMLIMIT=", capMiB*8/10, "MiB")}, append(flags, "--store", "redis://"+redis.Address)...)
	t.Cleanup(func() {
		peak := p.PeakMiB()
		t.Logf("peak: %d MiB", peak)
		assert.True(t, 0 < peak && peak < capMiB)
	})
	return p
}

// together makes so many requests at once, and counts their statuses.
func together(t *testing.T, p *rig.Process, count int, route string, body func() io.Reader) map[int]int {
	var mu sync.Mutex
	var asking sync.WaitGroup
	statuses, client := map[int]int{}, &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	method, path, _ := strings.Cut(route, " ")
	for range count {
		asking.Go(func() {
			request, _ := http.NewRequestWithContext(t.Context(), method, p.URL+path, body())
			status := 0
			if response, err := client.Do(request); err == nil {
				_, _ = io.Copy(io.Discard, response.Body)
				status, _ = response.StatusCode, response.Body.Close()
			}
			mu.Lock()
			defer mu.Unlock()
			statuses[status]++
		})
	}
	asking.Wait()
	return statuses
}

func text(body string) func() io.Reader { return func() io.Reader { return strings.NewReader(body) } }

// unsized is sent in chunks, with no length.
func unsized(body string) func() io.Reader {
	return func() io.Reader { return io.MultiReader(strings.NewReader(body)) }
}

func letterOf(size int) string { return `{"value": {"text": "` + strings.Repeat("x", size) + `"}}` }

// firstLine sends the start of a request, and returns the answer's status line without sending the rest.
func firstLine(t *testing.T, p *rig.Process, start string) string {
	connection, err := net.Dial("tcp", strings.TrimPrefix(p.URL, "http://"))
	require.NoError(t, err)
	defer connection.Close()
	_, _ = io.WriteString(connection, start)
	line, _ := bufio.NewReader(connection).ReadString('\n')
	return line
}

func TestEachInputPastALimitIsRefusedByName(t *testing.T) {
	p := serve(t)
	p.Push(letterOf(1))
	const push, invalid, malformed = "POST /v1/letters", http.StatusUnprocessableEntity, http.StatusBadRequest
	deep := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	p.Refused(malformed, "more than 500000 names", push, `{"value": [`+strings.Repeat("[],", 10<<20)+`[]]}`)
	p.Refused(malformed, "deeper than 256", push, `{"value": `+deep(1<<20)+`}`)
	p.Refused(invalid, "10000", push, `{"value": null, "headers": [`+strings.Repeat(`{"name": "a", "value": null},`, 10_000)+`{"name": "a", "value": null}]}`)
	p.Refused(invalid, "100", "POST /v1/letters/1/preview", `{"patch": {"a": `+deep(101)+`}}`)
	p.Refused(invalid, "8192", "GET /v1/letters?where="+strings.Repeat("1", 8193), nil)
	p.Refused(invalid, "where", "GET /v1/letters?where="+strings.Repeat("(", 1000)+"true"+strings.Repeat(")", 1000), nil)
	p.Refused(invalid, "cost", "GET /v1/letters?where="+strings.Repeat("[0,1,2,3,4,5,6,7,8,9].all(x,", 9)+"id>0"+strings.Repeat(")", 9), nil)
	p.Refused(invalid, "1000", "GET /v1/letters?limit=1001", nil)
	p.Refused(invalid, "100000", "POST /v1/jobs", `{"action": "drop", "ids": [`+strings.Repeat("1,", 100_000)+`1]}`)
	p.Refused(invalid, "line 1: it is longer than", "POST /v1/import", strings.Repeat("x", 128<<20+1))
	assert.Contains(t, firstLine(t, p, "POST /v1/letters HTTP/1.1\r\nHost: localhost\r\nContent-Length: 33554433\r\n\r\n"), "413")
	assert.Contains(t, firstLine(t, p, "GET /v1/stats HTTP/1.1\r\nHost: localhost\r\nA: "+strings.Repeat("a", 140<<10)+"\r\n\r\n"), "431")
	assert.Equal(t, map[int]int{http.StatusRequestEntityTooLarge: 4}, together(t, p, 4, push, unsized(letterOf(32<<20))))
	for _, route := range []string{"POST /dlq/push", "POST /api/dead-letters"} {
		assert.Equal(t, map[int]int{malformed: 1}, together(t, p, 1, route, text(`{"message": `+deep(10<<20)+`}`)), route)
	}
	p.AwaitCount(1)
}

func TestSlowClientsAreCutOffAndHoldNoOrdinaryRequestUp(t *testing.T) {
	t.Parallel()
	p := serve(t)
	var slow sync.WaitGroup
	slow.Go(func() { assert.NotContains(t, firstLine(t, p, "GET /v1/stats HTTP/1.1\r\nHost: local"), "200") })
	slow.Go(func() {
		assert.Contains(t, firstLine(t, p, "POST /v1/letters HTTP/1.1\r\nHost: localhost\r\nContent-Length: 33554432\r\n\r\n{"), "408")
	})
	// These need no credential, and so get no room.
	for range 800 {
		slow.Go(func() {
			assert.Contains(t, firstLine(t, p, "POST /v1/session/begin HTTP/1.1\r\nHost: localhost\r\nContent-Length: 16384\r\n\r\n{"), "408")
		})
	}
	assert.Contains(t, firstLine(t, p, "POST /v1/session/begin HTTP/1.1\r\nHost: localhost\r\nContent-Length: 16385\r\n\r\n{"), "413")
	assert.Equal(t, map[int]int{http.StatusCreated: 20}, together(t, p, 20, "POST /v1/letters", unsized(letterOf(100_000))))
	slow.Wait()
}

func TestTheLargestLettersTakeTurns(t *testing.T) {
	p := serve(t)
	assert.Equal(t, map[int]int{http.StatusCreated: 6}, together(t, p, 6, "POST /v1/letters", text(letterOf(31<<20))))
	assert.Equal(t, map[int]int{http.StatusOK: 12}, together(t, p, 12, "GET /v1/letters/1", text("")))
	assert.Equal(t, map[int]int{http.StatusOK: 16}, together(t, p, 16, "GET /v1/groups?source=http", text("")))
	assert.Equal(t, map[int]int{http.StatusCreated: 400}, together(t, p, 400, "POST /v1/letters", unsized(letterOf(1_200_000))))
}

func TestSearchesAmongLongTracesThatAllDiffer(t *testing.T) {
	p := serve(t)
	for n := range 1200 {
		p.Push(fmt.Sprintf(`{"value": null, "failure": {"stack": "\tat a.B%d\n%s"}}`, n, strings.Repeat(`\tat a.B\n`, []int{15_000, 60_000}[n%2])))
	}
	assert.Equal(t, map[int]int{http.StatusOK: 6}, together(t, p, 6, "GET /v1/letters?q=absent", text("")))
}

func TestABacklogOfLargeRecordsAndAThousandConnections(t *testing.T) {
	const backlog, connections = 700, 1000
	k := rig.NewKafka(t)
	orders, dlt := k.Topic("orders", 1), k.Topic("orders.DLT", 6)
	t.Cleanup(func() { k.Delete(orders, dlt) })
	producer := k.Connect(kgo.ProducerBatchMaxBytes(2<<20), kgo.MaxBufferedBytes(16<<20))
	for n := range backlog {
		value := make([]byte, 1<<20)
		_, _ = rand.Read(value)
		producer.Produce(t.Context(), &kgo.Record{Topic: dlt, Partition: int32(n % 6), Value: value}, nil)
	}
	require.NoError(t, producer.Flush(t.Context()))
	p := serve(t, "--kafka", k.Address, "--topics", dlt)
	p.AwaitCount(backlog)

	// Whatever finds no room in time is told so, and nothing else fails.
	for route, body := range map[string]func() io.Reader{"GET /v1/letters/7": text(""), "GET /v1/letters?limit=4": text(""), "POST /v1/letters": text(letterOf(200_000))} {
		statuses := together(t, p, connections, route, body)
		assert.Equal(t, connections, statuses[http.StatusOK]+statuses[http.StatusCreated]+statuses[http.StatusServiceUnavailable], "%s: %v", route, statuses)
		assert.Less(t, statuses[http.StatusServiceUnavailable], connections, route)
	}
	job := p.RunJob(map[string]any{"action": "replay", "select": map[string]string{"source": dlt}})
	assert.EqualValues(t, backlog, job.Done)
}

func TestABatchThatUnpacksPastTheLimitHoldsItsPartitionAlone(t *testing.T) {
	k := rig.NewKafka(t)
	dlt := k.Topic("orders.DLT", 2)
	bomber := k.Connect(kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.ProducerBatchMaxBytes(200<<20), kgo.BrokerMaxWriteBytes(200<<20), kgo.ManualFlushing())
	k.Produce(dlt, &kgo.Record{Value: []byte("before")})
	for range 140 {
		bomber.Produce(t.Context(), &kgo.Record{Topic: dlt, Value: bytes.Repeat([]byte{'x'}, 1<<20)}, nil)
	}
	require.NoError(t, bomber.Flush(t.Context()))

	p := serve(t, "--kafka", k.Address, "--topics", dlt)
	rig.Eventually(t, "the refusal", func() bool { return p.Log.Has("--max-batch-mib raises the limit") })
	k.Produce(dlt, &kgo.Record{Partition: 1, Value: []byte("beside")})
	p.AwaitCount(2)
	rig.Serve(t, nil, "--kafka", k.Address, "--topics", dlt, "--max-batch-mib", "200").AwaitCount(142)
}
