package main

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"
	goredis "github.com/redis/go-redis/v9"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/workload"
)

// plainLambda takes a Redis address.
func plainLambda(args []string) {
	redis := goredis.NewClient(&goredis.Options{Addr: args[0]})
	lambda.Start(func(ctx context.Context, event events.KafkaEvent) error {
		for _, records := range event.Records {
			for _, r := range records {
				fields := map[string]any{"key": must(base64.StdEncoding.DecodeString(r.Key)), "value": must(base64.StdEncoding.DecodeString(r.Value))}
				for _, header := range r.Headers {
					for name, value := range header {
						fields[name] = string(value)
					}
				}
				check(plainStore(ctx, redis, fmt.Sprintf("%s/%d/%d", r.Topic, r.Partition, r.Offset),
					fmt.Sprint(fields["kafka_dlt-original-topic"]), fmt.Sprint(fields["kafka_dlt-exception-cause-fqcn"]), fields))
			}
		}
		return nil
	})
}

// invokeAll is Lambda's runtime API. It starts a function, gives it each event in turn, and returns
// how long it took to ask for the first, and from then until it asked for one too many.
func invokeAll(c *contender, payloads [][]byte, program string, args ...string) (startUp, work time.Duration, closeAPI func()) {
	asked, rest := make(chan time.Time, len(payloads)+1), payloads
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			if answer := must(io.ReadAll(r.Body)); !bytes.Equal(answer, []byte("null")) {
				fmt.Fprintf(os.Stderr, "the function answered %s\n", answer)
			}
			w.WriteHeader(http.StatusAccepted)
			return
		}
		if asked <- time.Now(); len(rest) == 0 {
			<-r.Context().Done()
			return
		}
		payload := rest[0]
		rest = rest[1:]
		w.Header().Set("Lambda-Runtime-Aws-Request-Id", "id")
		w.Header().Set("Lambda-Runtime-Deadline-Ms", strconv.FormatInt(time.Now().Add(time.Minute).UnixMilli(), 10))
		_, _ = w.Write(payload)
	}))
	c.process = exec.Command(program, args...) //nolint:gosec,noctx // stop ends it.
	c.process.Stderr = os.Stderr
	c.process.Env = []string{"AWS_LAMBDA_RUNTIME_API=" + api.Listener.Addr().String(), "REDRIVE_STORE=redis://" + c.redis.Address, "REDRIVE_LOG_LEVEL=error"}
	start := time.Now()
	check(c.process.Start())
	times := make([]time.Time, len(payloads)+1)
	for i := range times {
		select {
		case times[i] = <-asked:
		case <-time.After(time.Minute):
			log.Panic("the function asks for no event")
		}
	}
	return times[0].Sub(start), times[len(payloads)].Sub(times[0]), api.Close
}

func (b *bench) timeEvents(payloads [][]byte, count int, isPlain bool) result {
	c := b.newContender(true)
	program, args := b.folder+"/ingest", []string(nil)
	if isPlain {
		program, args = must(os.Executable()), []string{"plain-lambda", c.redis.Address}
	}
	_, work, closeAPI := invokeAll(c, payloads, program, args...)
	defer closeAPI()
	defer c.stop()
	c.stored = func() int64 {
		if isPlain {
			return must(c.redis.Client.ZCard(context.Background(), plainIndex).Result())
		}
		reader := &contender{url: c.url}
		reader.start(b.redrive, "serve", "--listen", c.address(), "--store", "redis://"+c.redis.Address, "--log-level", "error").awaitListening()
		defer reader.end()
		return reader.stats().Open
	}
	return c.finish(count, float64(count)/work.Seconds())
}

func (b *bench) lambda() {
	t := newTable("Lambda functions, from exec to the first request for an event", "function\tstart-up ms\tMiB after a scheduled event")
	for _, name := range []string{"ingest", "retry", "list", "alert"} {
		program := must(rig.BuildProgram(b.folder, name))
		r := inTurn(func() result {
			c := b.newContender(true)
			startUp, _, closeAPI := invokeAll(c, [][]byte{[]byte(workload.ScheduledEvent)}, program)
			defer closeAPI()
			defer c.stop()
			return result{perSecond: 1 / startUp.Seconds(), peakMiB: c.peakMiB()}
		})[0]
		t.row("%s\t%.0f\t%d", name, 1000/r.perSecond, r.peakMiB)
	}
	check(t.Flush())

	t = newTable("Lambda intake, standard workload", "records an event\tevents\tplain ms\tRedrive ms\tratio\tpeak MiB")
	for _, size := range []int{1, 100, 1000} {
		payloads := make([][]byte, min(*letters/10/size+1, 2000))
		for i := range payloads {
			records := make([]*kgo.Record, size)
			for j := range records {
				records[j] = workload.Standard(i*size + j)
				records[j].Topic, records[j].Offset, records[j].Timestamp = "orders.DLT", int64(i*size+j), time.Now()
			}
			payloads[i] = workload.KafkaEvent(records...)
		}
		count := size * len(payloads)
		r := inTurn(func() result { return b.timeEvents(payloads, count, true) }, func() result { return b.timeEvents(payloads, count, false) })
		each := 1000 * float64(size)
		t.row("%d\t%d\t%.1f\t%.1f\t%.1f\t%d", size, len(payloads), each/r[0].perSecond, each/r[1].perSecond, r[1].perSecond/r[0].perSecond, r[1].peakMiB)
	}
	check(t.Flush())
}
