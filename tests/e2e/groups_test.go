package e2e_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/tests/rig"
)

func causedBy(cause string, at time.Time) *kgo.Record {
	const wrapper = "org.springframework.kafka.listener.ListenerExecutionFailedException"
	return &kgo.Record{Timestamp: at, Value: []byte("v"), Headers: headers("kafka_dlt-exception-fqcn="+wrapper,
		"kafka_dlt-exception-stacktrace="+wrapper+": Listener failed\n\tat a.B.c(B.java:1)\nCaused by: "+cause+"\n\tat shop.Billing.charge(Billing.java:7)\n")}
}

func titles(groups []api.Group) (all []string) {
	for _, g := range groups {
		all = append(all, fmt.Sprint(g.Selected, " ", g.Title))
	}
	return all
}

func TestGroupsHaveTitlesCountsTimesTrendsAndSamples(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.config.Store += "&shards=4"
	now := time.Now().Truncate(time.Millisecond).UTC()
	longAgo := now.Add(-48 * time.Hour)
	s.Produce(s.dlt, causedBy("java.net.SocketTimeoutException: Timeout order 17", now), causedBy("java.net.SocketTimeoutException: Timeout order 93", longAgo),
		causedBy("java.lang.NullPointerException", now), text("k", "no error"))
	s.start().AwaitCount(4)
	groups := s.Groups("limit=1")
	assert.ElementsMatch(t, []string{"2 SocketTimeoutException: Timeout order <*>", "1 NullPointerException", "1 No error recorded"}, titles(groups))

	timeouts := groups[0]
	assert.Equal(t, []any{int64(2), longAgo, now, timeouts.ID}, []any{timeouts.Open, timeouts.FirstSeen, timeouts.LastSeen, timeouts.Sample.Group})
	assert.EqualValues(t, 1, timeouts.Trend[22]+timeouts.Trend[23])
	assert.Equal(t, make([]int64, 22), timeouts.Trend[:22], "the old one is not tonight's")
	assert.Nil(t, timeouts.ReplaySuccess)
	assert.Equal(t, []string{"1 SocketTimeoutException: Timeout order <*>"}, titles(s.Groups("q=order+93")))
	rig.Eventually(t, "the oldest age", func() bool { return s.Stats().OldestOpen.Sub(longAgo).Abs() < time.Hour })

	s.RunJob(object{"action": "replay", "select": object{"group": timeouts.ID}})
	assert.Len(t, s.Groups(""), 2)
	s.failAgain(s.Records(s.orders)[0], "")
	rig.Eventually(t, "the return", func() bool {
		g := rig.Call[api.Group](s.Client, http.StatusOK, "GET /v1/groups/"+timeouts.ID, nil)
		return g.CameBack == 1 && *g.ReplaySuccess == 0.5
	})
	s.Refused(http.StatusNotFound, "no such group", "GET /v1/groups/0123", nil)
}

// word has no digit, and so is not masked.
func word(n int) string {
	return "x" + strings.Map(func(digit rune) rune { return digit - '0' + 'k' }, fmt.Sprint(n))
}

func TestErrorsThatNeverRepeatDoNotGrowTheGroupsWithoutBound(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	var records []*kgo.Record
	for n := range 1500 {
		records = append(records, causedBy("java.lang.IllegalStateException: unknown "+word(n), time.Now()))
	}
	s.Produce(s.dlt, records...)
	s.AwaitCount(1500)
	groups := s.Groups("")
	assert.Less(t, len(groups), 100)
	assert.Equal(t, "IllegalStateException, with messages that have not repeated", groups[0].Title)

	records = nil
	for n := range 1500 {
		records = append(records, causedBy("a."+word(n)+"Exception", time.Now()))
	}
	s.Produce(s.dlt, records...)
	s.AwaitCount(3000)
	groups = s.Groups("")
	require.Less(t, len(groups), 500)
	assert.True(t, slices.ContainsFunc(groups, func(g api.Group) bool { return g.Title == "Errors that have not repeated" }))

	// Each of them fails again, and has still not repeated.
	s.RunJob(replayAll(object{"to": s.orders}))
	originals := s.Records(s.dlt)
	records = s.Records(s.orders)
	for _, r := range records {
		id, _ := strconv.Atoi(strings.Split(replayID(r), "-")[0])
		r.Partition, r.Headers = 0, append(r.Headers, originals[id-1].Headers...)
		r.Headers = append(r.Headers, headers("kafka_dlt-original-topic="+s.orders)...)
	}
	s.Produce(s.dlt, records...)
	rig.Eventually(t, "the returns", func() bool { return s.Stats().Open == 3000 })
	require.Len(t, s.Groups(""), len(groups))

	for n := range 3 {
		s.Produce(s.dlt, causedBy("java.io.IOException: a real problem", time.Now()))
		s.AwaitCount(3001 + n)
	}
	assert.Contains(t, titles(s.Groups("")), "2 IOException: a real problem", "its first letter had not repeated yet")
}
