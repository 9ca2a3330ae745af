package e2e_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/tests/rig"
)

func TestALargeIDIsFoundExactlyAndSurvivesAPatch(t *testing.T) {
	t.Parallel()
	const value = `{"id":9007199254740993,"amt":1.10,"s":"x"}`
	s := openShop(t)
	s.fail(text("a", value), text("b", `{"id":9007199254740992}`))
	s.AwaitCount(2)
	for _, query := range []string{"q=9007199254740993", "where=" + url.QueryEscape("value.id == 9007199254740993"), "where=" + url.QueryEscape("value.id > 9007199254740992")} {
		found := s.List(query)
		require.Len(t, found, 1, query)
		assert.Equal(t, value, string(rig.Raw(found[0].Value)))
	}

	body := `{"patch": [{"op": "test", "path": "/id", "value": 9007199254740993}, {"op": "replace", "path": "/s", "value": "y"}]}`
	diff := rig.Call[api.ReplayPreview](s.Client, http.StatusOK, rig.Action("preview", 1), body).Diff
	assert.Contains(t, diff.Value, "9007199254740993,\n   \"amt\": 1.10,\n-  \"s\": \"x\"\n+  \"s\": \"y\"")
	assert.Equal(t, []string{"failed"}, rig.Events(s.Get(1)))
	assert.Equal(t, `{"id":9007199254740993,"amt":1.10,"s":"y"}`, string(s.replay(1, body).Value))
	assert.Equal(t, value, string(rig.Raw(s.Get(1).Value)))

	s.Refused(http.StatusUnprocessableEntity, "operation 1", rig.Action("replay", 2), body)
	assert.Equal(t, []string{"failed"}, rig.Events(s.Get(2)))
}

func TestAJobPatchesWhatItCanAndKeepsTheOriginals(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.fail(text("a", `{"status":"pending"}`), text("b", "not json"), text("c", "{ \"status\" : \"pending\" }\n"))
	s.AwaitCount(3)
	j := s.Plan(replayAll(object{"patch": object{"status": "paid"}}))
	require.Len(t, j.Preview.Diffs, 2)
	assert.Contains(t, j.Preview.Diffs[0].Value, `+  "status": "paid"`)
	assert.Empty(t, s.Records(s.orders))

	assert.Equal(t, "done: 2 done, 0 failed, 1 skipped, 0 pending", rig.Counts(s.Finish(j.ID)))
	assert.Equal(t, []string{`{"status":"paid"}`, "{ \"status\" : \"paid\" }\n"}, values(s.Records(s.orders)))
	assert.Contains(t, s.Results(j.ID, "outcome=skipped")[0].Reason, "not JSON")
	l := s.Get(1)
	assert.Equal(t, []string{`{"status":"pending"}`, `{"status":"paid"}`}, []string{*l.Value.Text, *l.History[1].Value.Text})
}

func TestARepairChangesTheKeyAndTheHeaders(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.fail(&kgo.Record{Key: []byte("old"), Value: []byte{0xff}, Headers: headers("a=1", "b=2", "a=3", "c", "d=4")})
	s.AwaitCount(1)
	body := `{"key": "other", "setHeaders": [{"name": "z", "value": null}, {"name": "a", "value": {"text": "9"}}], "removeHeaders": ["d"]}`
	diff := rig.Call[api.ReplayPreview](s.Client, http.StatusOK, rig.Action("preview", 1), body).Diff
	assert.Contains(t, diff.Key, "+other")
	assert.Contains(t, diff.Headers, `-"d": "4"`)
	assert.Empty(t, diff.Value)

	sent := s.replay(1, body)
	assert.Equal(t, headers("a=9", "b=2", "c", "z"), ownHeaders(t, sent))
	assert.Equal(t, []any{"other", []byte{0xff}}, []any{string(sent.Key), sent.Value})
	assert.EqualValues(t, kgo.StickyKeyPartitioner(nil).ForTopic("").Partition(sent, 3), sent.Partition)
	require.NotEqual(t, s.failure().Partition, sent.Partition, "or this would show nothing")

	s.failAgain(sent, "billing")
	l := s.AwaitEvents(1, 3)
	assert.Equal(t, []string{"open", "old", "other"}, []string{l.State, *l.Key.Text, *l.History[1].Key.Text})
	assert.Nil(t, s.replay(1, object{"removeKey": true}).Key)
}
