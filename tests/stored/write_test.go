package stored_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/workload"
)

var write = flag.Bool("write", false, "write the fixtures of a new format")

const (
	keptKey, purgedKey = "kept", "purged"
	pausedJob          = 3
)

func keyedLetter(key string) object {
	return object{"origin": object{"topic": "payments"}, "failure": object{"type": "Declined"}, "key": object{"text": key}, "value": object{"text": `{"amount": 1.10}`}}
}

func pushKeyed(c rig.Client, key string) int64 {
	return c.With("Idempotency-Key", key).Push(keyedLetter(key)).ID
}

func deadLetter(n int, key, value []byte, headers ...kgo.RecordHeader) *kgo.Record {
	failure := workload.StandardFailure(20*n + n%2)
	return &kgo.Record{Key: key, Value: value, Headers: append(headers, failure.Headers()...)}
}

// leaveHalfDone pauses a job during its first send. A job that was only planned would be cancelled once the fixture is a day old.
func leaveHalfDone(c rig.Client, callback *rig.Receiver) {
	paused := make(chan struct{})
	callback.Answer(func(http.ResponseWriter, *http.Request) { <-paused })
	before := len(callback.Requests())
	c.Command("start", c.Plan(object{"action": "replay", "select": object{"key": "same"}, "patch": object{"status": "retried"}, "rate": 1}).ID)
	callback.Await(before + 1)
	c.Command("pause", pausedJob)
	close(paused)
	c.AwaitJob(pausedJob, "to record its first send", func(j api.Job) bool { return j.Done == 1 })
}

// live gives a store some of everything that it can hold.
func live(t *testing.T, location string) (answers map[string]any) {
	k, callback := rig.NewKafka(t), rig.NewReceiver(t)
	dlt := k.Topic("orders.DLT", 1)
	k.Produce(dlt,
		deadLetter(0, []byte("same"), workload.Order(0, 200)), deadLetter(1, []byte("same"), workload.Order(1, 200)),
		deadLetter(2, nil, nil), deadLetter(3, []byte{}, []byte{}),
		deadLetter(4, []byte{0xff}, []byte{0, 0xfe}, kgo.RecordHeader{Key: "a", Value: []byte{0xff}}, kgo.RecordHeader{Key: "null"}, kgo.RecordHeader{Key: "a", Value: []byte{}}),
		&kgo.Record{Value: []byte("no headers")})
	config := configOf(location, callback)
	config.Kafka, config.Topics = []string{k.Address}, []string{dlt}
	r := rig.Start(t, config)
	ids := map[int64]int64{}
	for _, l := range r.Await(6) {
		ids[*l.Source.Offset] = l.ID
	}

	kept, purged := pushKeyed(r.Client, keptKey), pushKeyed(r.Client, purgedKey)
	r.Act("replay", kept, object{"patch": object{"amount": 2}, "reason": "repaired"})
	r.Act("drop", purged, object{"reason": "a test order"})
	r.Act("drop", ids[5], nil)
	r.RunJob(object{"action": "purge", "ids": []int64{purged}})
	r.RunJob(object{"action": "replay", "ids": []int64{ids[2], ids[3]}})
	var sent struct{ ReplayID string }
	require.NoError(t, json.Unmarshal([]byte(callback.Await(3)[1].Body), &sent))
	returned := deadLetter(2, nil, nil, kgo.RecordHeader{Key: "redrive-id", Value: []byte(sent.ReplayID)})
	k.Produce(dlt, returned)
	r.AwaitEvents(ids[2], 3)
	leaveHalfDone(r.Client, callback)
	rig.Call[object](r.Client, http.StatusCreated, "POST /v1/mutes", object{"group": r.Get(ids[0]).Group, "for": "1h"})
	r.Stop()

	r = rig.Start(t, configOf(location, callback))
	defer r.Stop()
	answers = map[string]any{}
	paths := []string{"/v1/audit", "/v1/jobs/1", "/v1/jobs/2", "/v1/jobs/2/letters", "/v1/jobs/3/letters", "/v1/letters?state=all", "/v1/letters?key=same", "/v1/letters?state=dropped&source=" + dlt}
	for _, l := range r.List("state=all") {
		paths = append(paths, fmt.Sprint("/v1/letters/", l.ID), "/v1/letters?state=all&group="+l.Group)
	}
	for _, path := range paths {
		answers[path] = answerTo(r.Client, path)
	}
	return answers
}

func TestWrite(t *testing.T) {
	for _, kind := range kinds {
		location := kind.create(t)
		answers, err := json.Marshal(live(t, location))
		require.NoError(t, err)
		if data := kind.dump(t, location); *write {
			require.NoError(t, os.MkdirAll(currentFolder(), 0o750))
			require.NoError(t, os.WriteFile(filepath.Join(currentFolder(), kind.name+".json"), append(answers, '\n'), 0o600))
			pack(t, filepath.Join(currentFolder(), kind.name+".gz"), data)
		}
	}
}
