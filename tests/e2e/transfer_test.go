package e2e_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/text/encoding/unicode"

	"github.com/redrive/redrive/functions/service"
	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
)

func export(c rig.Client, query string) string {
	response := c.Do("GET /v1/export?"+query, nil)
	require.Equal(c.TB, http.StatusOK, response.Status, response.Body)
	return response.Body
}

func load(c rig.Client, file string) api.Imported {
	return rig.Call[api.Imported](c, http.StatusOK, "POST /v1/import", file)
}

func emptyStore(t *testing.T, options string) *rig.Redrive {
	return rig.Start(t, service.Config{Store: servers.Redis(t) + options})
}

// liveALittle gives a store 7 letters, of which the fourth is purged, with every kind of history.
func (s *shop) liveALittle() {
	s.fail(&kgo.Record{Key: []byte{0xff}, Value: []byte{}, Headers: headers("a=1", "b=2", "a=3", "\xfe", "empty=")}, &kgo.Record{}, text("k", `{"n":1}`), text("secret-key", "secret-value"))
	s.Produce(s.dlt, causedBy("a.B: not \xff text", time.UnixMilli(1)))
	s.AwaitCount(5)
	s.failAgain(s.replay(1, object{"reason": "try"}), "billing")
	s.failAgain(s.replay(3, object{"patch": object{"n": 2}, "removeHeaders": []string{"x"}}), "email")
	s.AwaitCount(6)
	s.With("Idempotency-Key", "once").Push(minimal)
	s.RunJob(object{"action": "drop", "ids": []int{2, 4}})
	s.RunJob(object{"action": "purge", "ids": []int{4}})
	s.AwaitSource(s.dlt, caughtUp)
}

func TestExportAndImportMoveAStoreFromSQLiteToRedis(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	redis := s.config.Store
	s.config.Store = "sqlite://" + t.TempDir() + "/redrive.db"
	s.start().liveALittle()
	file := export(s.Client, "state=all")
	assert.NotContains(t, file, "secret")

	moved := rig.Start(t, service.Config{Store: redis})
	assert.Equal(t, api.Imported{Imported: 7, Adopted: true}, load(moved.Client, file))
	for _, l := range s.List("state=all") {
		want := s.Get(l.ID)
		for i := range want.History {
			want.History[i].Job = 0
		}
		assert.Equal(t, want, moved.Get(l.ID))
	}
	assert.Equal(t, titles(s.Groups("state=all")), titles(moved.Groups("state=all")))
	audit, adopted := s.Audit(), moved.Audit()[1:]
	require.Len(t, adopted, len(audit))
	assert.Equal(t, audit[len(audit)-1], adopted[len(audit)-1])
	assert.Contains(t, adopted[1].Detail, "job 2 of an earlier store")
	assert.Empty(t, moved.List("state=all&where=job==1"), "this store's first job is yet to come")
	assert.Equal(t, api.Imported{Known: 7}, load(moved.Client, file))
	assert.EqualValues(t, 7, moved.With("Idempotency-Key", "once").Push(minimal).ID)
	moved.Stop()
	s.Stop()

	s.config.Store = redis
	s.fail(text("k", "after the move"))
	s.start().AwaitCount(7)
	s.AwaitSource(s.dlt, caughtUp)
	assert.Equal(t, "after the move", *s.Get(8).Value.Text)
	s.Refused(http.StatusGone, "purged", "GET /v1/letters/4", nil)
	assert.Equal(t, "1-", replayID(s.replay(1, nil))[:2])
}

func TestAnAdoptedPositionIsWhereIntakeStarts(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.failNumbered(0, 3)
	s.AwaitCount(3)
	s.AwaitSource(s.dlt, caughtUp)
	// With other identities, a record that was read again would be a new letter.
	file := regexp.MustCompile(`"identity":"....`).ReplaceAllString(export(s.Client, "state=all"), `"identity":"0000`)
	s.Stop()
	s.config.Store = servers.Redis(t)
	moved := rig.Start(t, service.Config{Store: s.config.Store})
	require.True(t, load(moved.Client, file).Adopted)
	moved.Stop()
	s.failNumbered(3, 1)
	s.start().AwaitCount(4)
	assert.Equal(t, "3", *s.Get(4).Value.Text)
}

func TestAnExportCanComeInPartsAndGoToAStoreWithOtherIDs(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.liveALittle()
	sharded := emptyStore(t, "&shards=16")
	var total api.Imported
	parts := 0
	for cursor := ""; parts == 0 || cursor != ""; parts++ {
		part := export(s.Client, "state=all&maxBytes=6000&cursor="+cursor)
		lines := strings.Split(strings.TrimSpace(part), "\n")
		cursor = decode[struct{ Next string }](t, lines[len(lines)-1]).Next
		got := load(sharded.Client, part)
		total = api.Imported{Imported: total.Imported + got.Imported, Adopted: got.Adopted}
	}
	assert.Greater(t, parts, 3)
	assert.Equal(t, api.Imported{Imported: 7, Adopted: true}, total)
	linked := sharded.List("service=email")[0]
	assert.Equal(t, `{"n":1}`, *sharded.Get(linked.LinkedTo).Value.Text)

	assert.Equal(t, api.Imported{Imported: 4}, load(emptyStore(t, "").Client, export(s.Client, "state=open")), "a selection keeps its ids, with gaps")
}

func TestAnImportTakesAFileAsPeopleSaveItAndNamesABadLine(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.failNumbered(0, 3)
	s.AwaitCount(3)
	s.AwaitSource(s.dlt, caughtUp)
	file := export(s.Client, "state=all")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
	require.NoError(t, err)
	for _, saved := range []string{"\uFEFF" + strings.ReplaceAll(file, "\n", "\r\n\r\n"), strings.TrimSpace(file), wide} {
		assert.Equal(t, api.Imported{Imported: 3, Adopted: true}, load(emptyStore(t, "").Client, saved))
	}
	lines := strings.SplitAfter(file, "\n")
	assert.False(t, load(emptyStore(t, "").Client, strings.Join(slices.Delete(slices.Clone(lines), 2, 3), "")).Adopted, "intake must still read the letter that is missing")

	target := emptyStore(t, "")
	for damaged, words := range map[string]string{
		lines[2][:200] + "\n": "line 3: it is not JSON from byte", `{"id": 1}` + "\n": "line 3: it lacks",
		strings.Replace(lines[2], `"state":"open"`, `"state":"opne"`, 1):                         "line 3: state must be",
		strings.Replace(lines[2], `"failedAt"`, `"faildAt"`, 1):                                  "line 3: /faildAt is not a field",
		strings.Replace(lines[2], `"key":{"text":"1"}`, `"key":{"base64":"%"}`, 1):               "line 3: /key",
		strings.Replace(lines[2], `"mark"`, `"changedAt":"9999-12-31T23:59:59-23:00","mark"`, 1): "line 3: /changedAt",
		strings.Replace(lines[2], `"redrive":1`, `"redrive":2`, 1):                               "upgrade Redrive",
		strings.Replace(lines[2], `"mark"`, `"events":[{"event":"replayed"}],"mark"`, 1):         "line 3: event 1",
	} {
		target.Refused(http.StatusUnprocessableEntity, words, "POST /v1/import", lines[0]+lines[1]+damaged+strings.Join(lines[3:], ""))
		assert.EqualValues(t, 1, target.Stats().Open)
	}
	assert.Equal(t, api.Imported{Imported: 2, Known: 1, Adopted: true}, load(target.Client, file))
}

func TestAPurgeLeavesNothingButTheIdentity(t *testing.T) {
	t.Parallel()
	s, folder := newShop(t), t.TempDir()
	s.config.Store = "sqlite://" + folder + "/redrive.db"
	s.fail(text("private-key", `{"card":"4111-private"}`))
	s.Produce(s.dlt, text("k", "stays open"))
	s.start().AwaitCount(2)
	s.failAgain(s.replay(1, object{"patch": object{"card": "5500-private"}}), "billing")
	s.AwaitEvents(1, 3)
	s.Command("cancel", s.Plan(replayAll(object{"select": object{"q": "4111-private"}, "patch": object{"card": "private"}})).ID)
	s.RunJob(object{"action": "drop", "select": object{"key": "private-key"}})
	j := s.Plan(object{"action": "purge", "select": object{"state": "all", "where": "true || key == 'private-key'"}})
	s.Act("drop", 2, nil)
	assert.Equal(t, "done: 1 done, 0 failed, 1 skipped, 0 pending", rig.Counts(s.Finish(j.ID)), "the preview said that the second stays")
	s.Refused(http.StatusGone, "purged", "GET /v1/letters/1", nil)
	s.Refused(http.StatusGone, "purged", rig.Action("restore", 1), nil)
	assert.Equal(t, []string{"1 No error recorded"}, titles(s.Groups("state=all")))
	s.Stop()
	stored, err := os.ReadFile(folder + "/redrive.db")
	require.NoError(t, err)
	assert.True(t, bytes.Contains(stored, []byte("stays open")))
	assert.False(t, bytes.Contains(stored, []byte("private")) || bytes.Contains(stored, []byte("OrderListener")) || bytes.Contains(stored, []byte("springframework")))

	s.config.Group = s.Prefix + "reads-it-all-again"
	s.Produce(s.dlt, text("k", "last"))
	s.start().AwaitCount(2)
	assert.Equal(t, []int64{1, 1, 1}, []int64{s.Stats().Open, s.Stats().Dropped, s.Stats().Purged})
}

func TestRetentionPurgesOnlyWhatItHasArchived(t *testing.T) {
	t.Parallel()
	s, folder := newShop(t), filepath.Join(t.TempDir(), "archive")
	s.config.Retention = service.Retention{Replayed: time.Millisecond, Dropped: time.Hour, Archive: "file://" + folder}
	s.failNumbered(0, 3)
	s.start().AwaitCount(3)
	s.Act("drop", 2, nil)
	s.Act("replay", 1, nil)
	before := s.Get(1)
	rig.Eventually(t, "the missing folder to be noticed", func() bool { return s.Log.Has("retention purges nothing until it can archive") })
	assert.Equal(t, before, s.Get(1))

	require.NoError(t, os.Mkdir(folder, 0o700))
	rig.Eventually(t, "a purge", func() bool { return s.Stats().Purged == 1 })
	assert.Equal(t, api.ByState{Open: 1, Dropped: 1}, s.Stats().ByState)
	entry := s.Audit()[0]
	assert.Equal(t, []any{"retention", "purge", int64(1)}, []any{entry.By, entry.Action, entry.Count})
	s.Stop()

	_, name, _ := strings.Cut(entry.Detail, "archived as ")
	zipped, err := os.ReadFile(filepath.Join(folder, name))
	require.NoError(t, err)
	reader, err := gzip.NewReader(bytes.NewReader(zipped))
	require.NoError(t, err)
	file, err := io.ReadAll(reader)
	require.NoError(t, err)
	s.config.Retention = service.Retention{}
	s.start().Refused(http.StatusUnprocessableEntity, "unpacked", "POST /v1/import", string(zipped))
	assert.Equal(t, api.Imported{Imported: 1}, load(s.Client, string(file)))
	after := s.Get(1)
	after.UpdatedAt = before.UpdatedAt
	assert.Equal(t, before, after)
}
