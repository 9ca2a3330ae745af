//go:build real

package lambda_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/workload"
)

func emulated(t *testing.T, env ...string) *functions {
	folder := t.TempDir()
	return deploy(t, func(function api.Function) invoker {
		executable, err := rig.BuildProgram(folder, string(function))
		require.NoError(t, err)
		return emulate(t, executable, env)
	})
}

func TestAJobOfAHundredThousandFinishesAcrossInvocations(t *testing.T) {
	const count = 100_000
	k := rig.NewKafka(t)
	orders, dlt, configText := k.Topic("orders", 1), k.Topic("orders.DLT", 1), configFor(t, k)
	records := make([]*kgo.Record, count)
	for n := range records {
		records[n] = &kgo.Record{Key: fmt.Append(nil, n%1000), Value: fmt.Append(nil, n), Headers: []kgo.RecordHeader{{Key: "kafka_dlt-original-topic", Value: []byte(orders)}}}
	}
	k.Produce(dlt, records...)
	intake := rig.Serve(t, []string{"REDRIVE_CONFIG_TEXT=" + configText})
	intake.With("Authorization", "Bearer secret").AwaitCount(count)
	intake.Terminate()

	// An invocation works for two of its three seconds, so at this rate the job needs three or more.
	f := emulated(t, "REDRIVE_CONFIG_TEXT="+configText, "AWS_LAMBDA_FUNCTION_TIMEOUT=3")
	j := rig.Call[api.Job](f.Client, http.StatusCreated, "POST /v1/jobs", object{"action": "replay", "select": object{}, "rate": 20_000, "start": true})
	invocations := 0
	for ; j.State != "done" && invocations < 60; invocations++ {
		require.NoError(t, f.invoke(api.Retry, []byte(workload.ScheduledEvent)))
		j = f.Job(j.ID)
		require.Equal(t, api.ByState{Open: count - j.Done, Replayed: j.Done}, f.Stats().ByState, "an invocation leaves nothing in flight")
	}
	assert.Equal(t, "done: 100000 done, 0 failed, 0 skipped, 0 pending", rig.Counts(j))
	assert.GreaterOrEqual(t, invocations, 3)
	sent := k.Records(orders)
	require.Len(t, sent, count)
	for n, r := range sent {
		require.Equal(t, records[n].Value, r.Value)
	}

	part := f.Do("GET /v1/export?state=all", nil)
	assert.Equal(t, http.StatusOK, part.Status)
	assert.Contains(t, part.Body[strings.LastIndex(part.Body, "\n{"):], `"next":`)
}

func TestRetentionOnLambdaArchivesToS3(t *testing.T) {
	env, aws := moto(t)
	endpoint, _ := strings.CutPrefix(env[0], "REDRIVE_LOCALSTACK=")
	retention := fmt.Sprintf("retention: {dropped: 1ms, archive: 's3://archive?prefix=dead/&use_path_style=true&endpoint=%s'}", endpoint)
	f := emulated(t, append(env, "REDRIVE_CONFIG_TEXT="+configFor(t, rig.NewKafka(t))+retention)...)
	f.Act("drop", f.Push(object{"value": nil}).ID, nil)
	rig.Eventually(t, "the missing bucket to be noticed", func() bool { return f.invoke(api.Retry, []byte(workload.ScheduledEvent)) != nil })
	assert.Zero(t, f.Stats().Purged)

	aws("s3", "mb", "s3://archive")
	rig.Eventually(t, "a purge", func() bool {
		return f.invoke(api.Retry, []byte(workload.ScheduledEvent)) == nil && f.Stats().Purged == 1
	})
	assert.Contains(t, aws("s3", "ls", "s3://archive/dead/"), ".jsonl.gz")
}
