package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/auth"
	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/tests/rig"
)

const (
	reports    = "/api/dead-letters"
	sample     = `{"service": "PORTEIRO", "topic": "porteiro.create-contact", "exceptionInfo": "Critical Exception (StackTrace)", "payload": "{\"test\": \"ok\"}"}`
	sampleUUID = "213e1569-e1e3-35dd-be17-c3b8a216d19e"
)

func report(c rig.Client, body any) api.ReportedLetter {
	c.TB.Helper()
	return rig.Call[api.ReportRecord](c, http.StatusCreated, "POST "+reports, body).DeadLetter
}

func getReport(c rig.Client, id string) api.ReportedLetter {
	c.TB.Helper()
	return rig.Call[api.ReportRecord](c, http.StatusOK, "GET "+reports+"/"+id, nil).DeadLetter
}

func replayReport(c rig.Client, id string) {
	c.TB.Helper()
	response := c.Do("POST "+reports+"/"+id, nil)
	require.Equal(c.TB, []any{http.StatusAccepted, ""}, []any{response.Status, response.Body})
}

func reportIDs(c rig.Client) []string {
	return rig.Call[[]string](c, http.StatusOK, "GET "+reports, nil)
}

func requireReportError(c rig.Client, status int, code, words, route string, body any) {
	c.TB.Helper()
	answer := rig.Call[map[string]string](c, status, route, body)
	require.Equal(c.TB, code, answer["error"])
	require.Contains(c.TB, answer["message"], words)
	require.NotEmpty(c.TB, answer["detail"])
}

func (s *shop) reportOf(payload any) object {
	return object{"service": "BILLING", "topic": s.orders, "exception-info": "boom", "payload": payload}
}

func TestAReportHasTheDocumentedShapeAndUUID(t *testing.T) {
	t.Parallel()
	for _, body := range []string{
		sample,
		`{"payload": ` + sample + `, "meta": {"correlation-id": "A"}}`,
		`{"service": "PORTEIRO", "topic": "porteiro.create-contact", "exception-info": "Critical Exception (StackTrace)", "payload": {"test": "ok"}, "more": 1}`,
	} {
		r := withoutKafka(t, config.Auth{})
		response := r.Do("POST "+reports, body)
		require.Equal(t, http.StatusCreated, response.Status)
		assert.JSONEq(t, `{"dead-letter": {"id": "`+sampleUUID+`", "service": "PORTEIRO", "topic": "porteiro.create-contact", "payload": "{\"test\": \"ok\"}",
			"exception-info": "Critical Exception (StackTrace)", "replay-count": 0, "status": "UNPROCESSED", "created-at": "", "updated-at": ""}}`,
			withoutTimes(t, response.Body))
		for _, id := range []string{sampleUUID, "1"} {
			assert.JSONEq(t, response.Body, r.Do("GET "+reports+"/"+id, nil).Body)
		}
		assert.Equal(t, []string{sampleUUID}, reportIDs(r.Client))
		assert.JSONEq(t, "["+response.Body+"]", r.Do("GET "+reports+"?expand=true", nil).Body)
	}
}

// Only this test uses the topic, whose name is fixed.
func TestReportsWalkThrough(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	const topic, secret = "create-dead-letter", "shared"
	s.Create(topic, 1)
	t.Cleanup(func() {
		_, err := s.Admin.DeleteTopic(context.Background(), topic)
		require.NoError(t, err)
	})
	s.config.Topics = config.List{topic}
	s.config.Auth.JWT = []config.JWT{{Secret: secret, RolesClaim: "user.roles", NameClaim: "user.id", Roles: map[string]auth.Role{"admin": "operator", "ADMIN": "operator"}}}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{"user": object{"id": "u-7", "roles": []string{"ADMIN"}}}).SignedString([]byte(secret))
	require.NoError(t, err)
	start := func() { s.start().Client = s.With("Authorization", "Bearer "+token) }
	start()

	record := func(value any) *kgo.Record {
		encoded, err := json.Marshal(value)
		require.NoError(t, err)
		return &kgo.Record{Value: encoded}
	}
	wrapped := object{"payload": s.reportOf(`{"n": 1.10}`), "meta": object{"correlation-id": "A"}}
	s.Produce(topic, record(wrapped), record(s.reportOf(json.RawMessage(`{"n":9007199254740993}`))), record(wrapped),
		&kgo.Record{Value: []byte("{not json")}, record(object{"service": "S", "payload": "p"}), &kgo.Record{})
	letters := s.Await(6)
	var problems, uuids []string
	for _, l := range letters {
		if l.Problem != "" {
			problems = append(problems, string(rig.Raw(l.Value))+" - "+l.Problem)
		} else if l.UUID != "" {
			uuids = append(uuids, l.UUID)
		}
	}
	require.Len(t, problems, 3, "malformed records are stored raw")
	assert.Regexp(t, `^\{not json - .*not valid JSON`, problems[0])
	assert.Contains(t, problems[1], "topic is missing")
	require.Len(t, uuids, 2, "a repeat of an unprocessed record is a numbered letter")
	assert.Len(t, reportIDs(s.Client), 6)

	for _, id := range uuids {
		replayReport(s.Client, id)
	}
	var values []string
	for _, r := range s.Records(s.orders) {
		values = append(values, string(r.Value))
	}
	assert.ElementsMatch(t, []string{`{"payload":{"n": 1.10},"meta":{"correlation-id":"A"}}`, `{"n":9007199254740993}`}, values)

	s.Produce(topic, record(wrapped))
	assert.Equal(t, "u-7", s.AwaitEvents(1, 3).History[1].By)
	reopened := getReport(s.Client, uuids[0])
	assert.Equal(t, []any{"UNPROCESSED", 1, `{"n": 1.10}`}, []any{reopened.Status, reopened.ReplayCount, reopened.Payload})

	// Reading the topic again must neither reopen nor repeat anything.
	replayReport(s.Client, uuids[0])
	s.Stop()
	s.config.Group = s.Prefix + "from-the-start"
	start()
	rig.Eventually(t, "the second reading", func() bool { return s.Committed(s.config.Group, topic) == 7 })
	s.AwaitCount(6)
	assert.EqualValues(t, 2, s.Stats().Replayed)
}

func TestTheSameReportReopensOnlyAProcessedRecord(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	body := s.reportOf("text")
	uuid := report(s.Client, body).ID
	assert.Equal(t, "2", report(s.Client, body).ID)

	for count := 1; count <= 2; count++ {
		replayReport(s.Client, uuid)
		assert.Equal(t, "PROCESSED", getReport(s.Client, uuid).Status)
		again := report(s.Client, body)
		assert.Equal(t, []any{uuid, "UNPROCESSED", count}, []any{again.ID, again.Status, again.ReplayCount})
	}
	assert.Equal(t, "text", string(s.Records(s.orders)[0].Value))

	replayReport(s.Client, uuid)
	shifted := s.reportOf("ext")
	shifted["exception-info"] = "boomt"
	assert.Equal(t, "3", report(s.Client, shifted).ID, "other strings that join to the same UUID")

	ids := make([]string, 10)
	var racing sync.WaitGroup
	for i := range ids {
		racing.Go(func() { ids[i] = report(s.Client, body).ID })
	}
	racing.Wait()
	assert.ElementsMatch(t, []string{uuid, "4", "5", "6", "7", "8", "9", "10", "11", "12"}, ids)

	dropped := rig.Call[api.ReportRecord](s.Client, http.StatusOK, "DELETE "+reports+"/"+uuid, nil).DeadLetter
	assert.Equal(t, "DROPPED", dropped.Status)
	assert.Equal(t, "13", report(s.Client, body).ID)
	assert.NotContains(t, reportIDs(s.Client), uuid)
}

func TestAReopenedRecordIsReplayedAsItsNewestReportCame(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	bare := `{"service":"S","topic":"` + s.orders + `","exceptionInfo":"cut \ud83d","payload":{"a":1,"a":2}}`
	for _, body := range []string{bare, `{"payload":` + bare + `,"meta":{"m":1}}`, bare} {
		replayReport(s.Client, report(s.Client, body).ID)
	}
	var values []string
	for _, r := range s.Records(s.orders) {
		values = append(values, string(r.Value))
	}
	assert.ElementsMatch(t, []string{`{"a":1,"a":2}`, `{"payload":{"a":1,"a":2},"meta":{"m":1}}`, `{"a":1,"a":2}`}, values)
	s.AwaitCount(1)
	requireReportError(s.Client, http.StatusBadRequest, "bad-request", "not Unicode", "POST "+reports, `{"service":"S","topic":"t","exceptionInfo":"e","payload":"\ud83d"}`)
}

func TestReportErrors(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	for _, method := range []string{"GET", "POST", "DELETE"} {
		for _, id := range []string{sampleUUID, "77"} {
			requireReportError(s.Client, http.StatusNotFound, "resource-not-found", id, method+" "+reports+"/"+id, nil)
		}
		requireReportError(s.Client, http.StatusBadRequest, "bad-request", `the id "seven"`, method+" "+reports+"/seven", nil)
	}
	for field := range s.reportOf("p") {
		body := s.reportOf("p")
		delete(body, field)
		requireReportError(s.Client, http.StatusBadRequest, "bad-request", field[:5], "POST "+reports, body)
	}
	for body, words := range map[string]string{`{"service":`: "not valid JSON", `[]`: "not a JSON object", ``: "required"} {
		requireReportError(s.Client, http.StatusBadRequest, "bad-request", words, "POST "+reports, body)
	}

	lost := s.reportOf("p")
	lost["topic"] = s.Prefix + "missing"
	id := report(s.Client, lost).ID
	requireReportError(s.Client, http.StatusBadGateway, "bad-gateway", "does not exist", "POST "+reports+"/"+id, nil)
	assert.Equal(t, "UNPROCESSED", getReport(s.Client, id).Status)
	id = report(s.Client, s.reportOf("p")).ID
	replayReport(s.Client, id)
	requireReportError(s.Client, http.StatusConflict, "conflict", "replayed", "POST "+reports+"/"+id, nil)
	requireReportError(s.Client, http.StatusConflict, "conflict", "replayed", "DELETE "+reports+"/"+id, nil)
}

func TestALetterFromAnyAPIIsSeenAndHandledThroughEveryOther(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	arrivals := map[string]func(value string){
		"kafka": func(value string) { s.fail(text("k", value)) },
		"v1": func(value string) {
			s.Push(object{"origin": object{"topic": s.orders}, "value": object{"text": value}})
		},
		"opaque": func(value string) {
			pushOpaque(s.Client, entryOf(&kgo.Record{Topic: s.orders, Offset: 999, Value: []byte(value)}), "boom")
		},
		"reports": func(value string) { report(s.Client, s.reportOf(value)) },
	}
	actions := map[string]func(l api.Letter){
		"v1":      func(l api.Letter) { s.Act("replay", l.ID, nil) },
		"opaque":  func(l api.Letter) { getOpaque(s.Client, "retry/%d", l.ID) },
		"topics":  func(l api.Letter) { require.Equal(t, 1, s.reprocess(l.Source.Topic, s.orders, nil).ReprocessedCount) },
		"reports": func(l api.Letter) { replayReport(s.Client, strconv.FormatInt(l.ID, 10)) },
		"drop": func(l api.Letter) {
			rig.Call[object](s.Client, http.StatusOK, fmt.Sprintf("DELETE %s/%d", reports, l.ID), nil)
		},
	}
	count := 0
	for from, arrive := range arrivals {
		for through, act := range actions {
			value := from + " through " + through
			arrive(value)
			count++
			s.AwaitCount(count)
			l := s.Get(int64(count))

			assert.Equal(t, value, *l.Value.Text)
			assert.Equal(t, []int64{l.ID}, opaqueIDs(s.Client, ""))
			var entry struct{ Topic, Value string }
			require.NoError(t, json.Unmarshal([]byte(getOpaque(s.Client, "find/%d", l.ID).Message), &entry))
			assert.Equal(t, []string{s.orders, value}, []string{entry.Topic, entry.Value})
			assert.Equal(t, value, getReport(s.Client, reportIDs(s.Client)[0]).Payload)
			assert.EqualValues(t, 1, s.topicStats(l.Source.Topic).MessageCount)
			assert.Equal(t, value, *rig.Call[[]api.TopicMessage](s.Client, http.StatusOK, "GET /api/dlq/inspect/"+l.Source.Topic, nil)[0].ValueString)

			act(l)
			sent := through != "drop"
			assert.Equal(t, sent, slices.ContainsFunc(s.Records(s.orders), func(r *kgo.Record) bool { return string(r.Value) == value }), value)
			assert.Equal(t, sent, getOpaque(s.Client, "find/%d", l.ID).Dequeued)
			assert.Empty(t, reportIDs(s.Client))
			assert.Empty(t, s.List(""))
		}
	}
}
