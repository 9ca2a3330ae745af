//go:build real

package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"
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
					fmt.Sprint(fields[topicHeader]), fmt.Sprint(fields[causeHeader]), fields))
			}
		}
		return nil
	})
}

func (b *bench) startOwnFunction(c *contender, name, store string) *function {
	if b.functions[name] == "" {
		b.functions[name] = must(rig.BuildProgram(b.folder, name))
	}
	return startFunction(c, []string{"REDRIVE_STORE=" + store, "REDRIVE_TOKEN=" + lambdaToken}, b.functions[name])
}

const lambdaToken = "bench"

// callFunction gives a request to a function on the contender's store.
func (b *bench) callFunction(c *contender, name, method, target, body string) time.Duration {
	if c.functions == nil {
		c.functions = map[string]*function{}
	}
	if c.functions[name] == nil {
		c.functions[name] = b.startOwnFunction(b.newContender(false), name, c.store)
	}
	request := events.APIGatewayV2HTTPRequest{Version: "2.0", Body: body, Headers: map[string]string{"authorization": "Bearer " + lambdaToken}}
	request.RawPath, request.RawQueryString, _ = strings.Cut(target, "?")
	request.RequestContext.HTTP.Method, request.RequestContext.DomainName = method, "localhost"
	event, start := must(json.Marshal(request)), time.Now()
	answer := c.functions[name].invoke(event)
	took := time.Since(start)
	var response events.APIGatewayV2HTTPResponse
	if check(json.Unmarshal(answer, &response)); response.StatusCode/100 != 2 {
		log.Panicf("%s %s: %s", method, target, answer)
	}
	return took
}

func (b *bench) timeEvents(payloads [][]byte, count int, isPlain bool) result {
	c := b.newContender(true)
	var f *function
	if isPlain {
		f = startFunction(c, nil, must(os.Executable()), "plain-lambda", c.redis.Address)
	} else {
		f = b.startOwnFunction(c, "ingest", "redis://"+c.redis.Address)
	}
	defer f.stop()
	start := time.Now()
	for _, payload := range payloads {
		f.invoke(payload)
	}
	work := time.Since(start)
	c.stored = func() int64 {
		if isPlain {
			return must(c.redis.Client.ZCard(context.Background(), plainIndex).Result())
		}
		reader := b.serve(b.newContender(false), "redis://"+c.redis.Address)
		defer reader.stop()
		reader.awaitListening()
		return reader.stored()
	}
	return c.finish(count, float64(len(payloads))/work.Seconds())
}

func (b *bench) lambda() {
	t := newTable("Lambda functions, from exec to the first request for an event", "Function", "Start-up", "MiB after a scheduled event")
	for _, name := range []string{"ingest", "retry", "list", "alert"} {
		r := inTurn(func() result {
			c := b.newContender(true)
			f := b.startOwnFunction(c, name, "redis://"+c.redis.Address)
			defer f.stop()
			f.invoke([]byte(workload.ScheduledEvent))
			return result{perSecond: 1 / f.startUp.Seconds(), peakMiB: c.peakMiB()}
		})[0]
		t.row("`"+name+"`", r.each(), r.peakMiB)
	}
	check(t.Flush())

	t = newTable("Lambda intake, standard workload", "Records in an event", "Events", "Plain", "Redrive", "Ratio", "Peak MiB")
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
		t.row(size, len(payloads), r[0].each(), r[1].each(), ratio(r[1].perSecond, r[0].perSecond), r[1].peakMiB)
	}
	check(t.Flush())
}
