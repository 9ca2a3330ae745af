package lambda_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/internal/lambda"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
	"github.com/redrive/redrive/tests/workload"
)

func withStore(t *testing.T, more string) *functions {
	return inProcess(t, "store: "+servers.Redis(t)+"\n"+auth+more)
}

func kafkaEvent(records ...string) []byte {
	for i, fields := range records {
		records[i] = `{"topic": "orders.DLT", "partition": 0, "offset": ` + string(rune('0'+i)) + `, "timestamp": 5, ` + fields + `}`
	}
	return []byte(`{"eventSource": "SelfManagedKafka", "records": {"orders.DLT-0": [` + strings.Join(records, ",") + `]}}`)
}

func TestHeaderBytesMayBeSignedOrNot(t *testing.T) {
	f := withStore(t, "")
	require.NoError(t, f.invoke(api.Ingest, kafkaEvent(`"headers": [{"a": [-61, -85]}, {"a": [195,171]}]`, `"headers": [{"a": [256]}]`)))
	headers := f.Get(1).Headers
	assert.Equal(t, [][]byte{{0xc3, 0xab}, {0xc3, 0xab}}, [][]byte{rig.Raw(headers[0].Value), rig.Raw(headers[1].Value)})
	assert.Contains(t, f.Get(2).Problem, "kept as they came")
	assert.JSONEq(t, `[{"a": [256]}]`, string(rig.Raw(f.Get(2).Headers[0].Value)))
}

func TestABatchFailsWhileTheStoreIsDownAndIsThenStoredOnce(t *testing.T) {
	store := miniredis.RunT(t)
	f := inProcess(t, "store: redis://"+store.Addr()+"?durability=external\n"+auth)
	event := kafkaEvent(`"value": "Z29vZA=="`, `"value": "%%%"`, `"key": "aw=="`)

	store.SetError("LOADING the store is down")
	ctx, cancel := context.WithTimeout(t.Context(), 600*time.Millisecond)
	defer cancel()
	_, err := f.invoker[api.Ingest](ctx, event)
	require.ErrorContains(t, err, "not stored")

	store.SetError("")
	require.NoError(t, f.invoke(api.Ingest, event))
	require.NoError(t, f.invoke(api.Ingest, event))
	l := f.Await(3)
	assert.Equal(t, []any{"good", "%%%", true}, []any{string(rig.Raw(l[0].Value)), string(rig.Raw(l[1].Value)), l[2].Tombstone})
	assert.Contains(t, l[1].Problem, "not base64")
}

func TestAnEventThatItsDeadlineCutsOffIsStoredOnceInTheEnd(t *testing.T) {
	f := withStore(t, "")
	records := make([]*kgo.Record, 200)
	for n := range records {
		records[n] = workload.Standard(n)
		records[n].Topic, records[n].Offset = "orders.DLT", int64(n)
	}
	event, failures := workload.KafkaEvent(records...), 0
	for allowed := time.Microsecond; ; allowed += allowed / 2 {
		ctx, cancel := context.WithTimeout(t.Context(), allowed)
		_, err := f.invoker[api.Ingest](ctx, event)
		cancel()
		if err == nil {
			break
		}
		failures++
		require.Less(t, allowed, time.Minute, err)
	}
	assert.Positive(t, failures)
	assert.EqualValues(t, len(records), f.Stats().Open)
}

func TestAnSQSEventIsStoredOnceWithItsOrigin(t *testing.T) {
	for name, value := range map[string]string{"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_EC2_METADATA_DISABLED": "true"} {
		t.Setenv(name, value)
	}
	f := withStore(t, `endpoints: {cloud: [{name: aws, sources: orders-dlq,
  url: "awssqs://sqs.eu-west-1.amazonaws.com/123456789012?endpoint=`+rig.NewReceiver(t).URL+`"}]}`)
	event := `{"Records": [{"eventSource": "aws:sqs", "eventSourceARN": "arn:aws:sqs:eu-west-1:123456789012:orders-dlq", "messageId": "m", "body": "v",
		"attributes": {"DeadLetterQueueSourceArn": "arn:aws:sqs:eu-west-1:123456789012:orders"},
		"messageAttributes": {"raw": {"dataType": "Binary", "binaryValue": "AP8="}}}]}`
	require.NoError(t, f.invoke(api.Ingest, []byte(event)))
	require.NoError(t, f.invoke(api.Ingest, []byte(event)))
	l := f.Get(f.Await(1)[0].ID)
	assert.Equal(t, []any{"aws", "orders", []byte{0, 0xff}}, []any{l.Origin.Endpoint, l.Origin.Topic, rig.Raw(l.Headers[0].Value)})
	for _, part := range []string{"orders-dlq", "123456789012", "eu-west-1"} {
		require.ErrorContains(t, f.invoke(api.Ingest, []byte(strings.ReplaceAll(event, part, "other"))), "among its sources")
	}
}

func TestAMappedTopicIsASourceWhateverItsName(t *testing.T) {
	k := rig.NewKafka(t)
	failed := k.Topic("orders_failed", 1)
	t.Setenv("REDRIVE_MAPPED_TOPICS", "other "+failed)
	d := inProcess(t, configFor(t, k)).deployment()
	d.tick()
	assert.Equal(t, failed, d.Stats().Sources[0].Topic)
	id := d.Push(object{"origin": object{"topic": failed}, "value": object{"text": "v"}}).ID
	d.Refused(http.StatusUnprocessableEntity, "come straight back", rig.Action("replay", id), nil)
}

func TestWhatAFunctionIsNotForFailsClearly(t *testing.T) {
	f := withStore(t, "")
	for _, event := range []string{`{}`, `null`, `[1]`, `{"card": 4111`, `{"Records": [{"eventSource": "aws:s3"}]}`, `{"httpMethod": "GET", "requestContext": {}}`} {
		require.ErrorContains(t, f.invoke(api.Ingest, []byte(event)), "no known shape", event)
	}
	require.ErrorContains(t, f.invoke(api.List, kafkaEvent(`"value": ""`)), "for the ingest function")

	request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/v1/letters/1/drop", nil)
	request.Header = f.Header
	answer, err := f.invoker[api.List](t.Context(), httpEvent(request))
	require.NoError(t, err)
	assert.Contains(t, string(answer), "the retry function serves this route")

	inProcess(t, "store: "+servers.Redis(t)).Refused(http.StatusForbidden, "no credentials", "GET /v1/letters", nil)
	_, err = lambda.New(t.Context(), api.List, &config.Config{}, slog.New(slog.DiscardHandler))
	require.ErrorContains(t, err, "no disk that lasts")
}

func TestAnswersStayWithinLambdasLimit(t *testing.T) {
	f := withStore(t, "")
	// JSON makes six bytes of each of these.
	text := strings.Repeat("<", 4000)
	records := make([]*kgo.Record, 1000)
	for n := range records {
		records[n] = &kgo.Record{Topic: "orders.DLT", Offset: int64(n), Key: []byte(text), Value: []byte(strings.Repeat("\x01", 4000))}
	}
	records[0].Value = []byte(strings.Repeat("\x01", 5<<20))
	require.NoError(t, f.invoke(api.Ingest, workload.KafkaEvent(records...)))
	assert.Len(t, f.List(""), 1000)
	f.Refused(http.StatusRequestEntityTooLarge, "that Lambda can return", "GET /v1/letters/1", nil)
	assert.Contains(t, f.Do(rig.Action("drop", 1), nil).Body, "done")
	assert.EqualValues(t, 1, f.Stats().Dropped)
}

func TestAFunctionLinksNoSQLiteDemoOrOtherCloud(t *testing.T) {
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "../../functions/ingest").Output()
	require.NoError(t, err)
	require.Contains(t, string(packages), "awssnssqs")
	for _, unwanted := range []string{"sqlite", "kfake", "amqp091", "gcppubsub"} {
		assert.NotContains(t, string(packages), unwanted)
	}
}
