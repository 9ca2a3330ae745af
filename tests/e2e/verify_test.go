package e2e_test

import (
	"database/sql"
	"net/http"
	"net/url"
	"path/filepath"
	"testing"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/functions/service"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
	"github.com/redrive/redrive/tests/workload"
)

// spoiler has the indexes and counters go back to a moment while the letters stay, and loses the identities.
type spoiler func(t *testing.T) (store string, remember, spoil func())

func spoiledRedis(t *testing.T) (store string, remember, spoil func()) {
	store, ctx := servers.Redis(t), t.Context()
	location, err := url.Parse(store)
	require.NoError(t, err)
	redis := goredis.NewClient(&goredis.Options{Addr: location.Host})
	t.Cleanup(func() { _ = redis.Close() })
	keys := func(names ...string) (all []string) {
		for _, name := range names {
			all = append(all, redis.Keys(ctx, location.Query().Get("prefix")+"*:"+name).Val()...)
		}
		return all
	}
	derived := []string{"index", "firsts", "counts-*", "open-*", "frame-uses", "sequence"}
	return store, func() {
			for _, key := range keys(derived...) {
				require.NoError(t, redis.Copy(ctx, key, key+".old", 0, false).Err())
			}
		}, func() {
			require.NoError(t, redis.Del(ctx, keys("identities")...).Err())
			for _, key := range keys("*.old") {
				require.NoError(t, redis.Rename(ctx, key, key[:len(key)-len(".old")]).Err())
			}
		}
}

func executor(t *testing.T, path, statements string) func() {
	return func() {
		db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(10000)")
		require.NoError(t, err)
		defer db.Close()
		_, err = db.Exec(statements)
		require.NoError(t, err)
	}
}

func spoiledSQLite(t *testing.T) (store string, remember, spoil func()) {
	path := filepath.Join(t.TempDir(), "redrive.db")
	return "sqlite://" + path,
		executor(t, path, `CREATE TABLE old_cells AS SELECT * FROM cells;
			CREATE TABLE old_entries AS SELECT * FROM entries WHERE name LIKE 'counts-%' OR name LIKE 'open-%' OR name IN ('frame-uses', 'sequence')`),
		executor(t, path, `DELETE FROM cells; INSERT INTO cells SELECT * FROM old_cells; REPLACE INTO entries SELECT * FROM old_entries; DELETE FROM entries WHERE name = 'identities'`)
}

func TestADeepCheckFindsAndRepairsWhatTheLettersContradict(t *testing.T) {
	for name, spoiled := range map[string]spoiler{"redis": spoiledRedis, "sqlite": spoiledSQLite} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			store, remember, spoil := spoiled(t)
			r, sh := rig.Start(t, service.Config{Store: store}), rig.NewShell(t, "")
			push := func(n int) int64 {
				return r.With("Idempotency-Key", string(rune('a'+n))).Push(object{
					"origin": object{"topic": "orders"}, "failure": object{"stack": workload.StandardFailure(n % 2).Stack}, "key": object{"text": string(rune('a' + n%4))}, "value": nil,
				}).ID
			}
			for n := range 10 {
				push(n)
			}
			remember()
			for n := range 10 {
				push(10 + n)
				r.Act("drop", int64(2*n+1), nil)
			}
			r.RunJob(object{"action": "purge", "ids": []int{1, 3, 19}})
			views := func() (all []string) {
				for _, query := range []string{"letters", "letters?state=dropped", "letters?key=a&state=all", "letters?key=b", "letters?topic=orders", "groups?state=all"} {
					all = append(all, r.Do("GET /v1/"+query, nil).Body)
				}
				return all
			}
			before, counts := views(), r.Stats().ByState
			assert.Contains(t, sh.OK("check", "--deep", "--store", store), "agree with all 20")

			spoil()
			require.NotEqual(t, before, views())
			assert.Equal(t, http.StatusServiceUnavailable, r.Do("POST /v1/letters", object{"value": nil}).Status, "it would take a letter's id")
			for _, words := range []string{"missing index entries", "stale index entries", "missing identities: 20", "wrong counters"} {
				sh.Fails(1, words, "check", "--deep", "--store", store)
			}
			assert.Contains(t, sh.OK("check", "--repair", "--store", store), "agree with all 20")
			assert.Equal(t, before, views())
			assert.Equal(t, counts, r.Stats().ByState)
			assert.EqualValues(t, 2, push(1))
			r.RunJob(object{"action": "drop", "select": object{}})
			r.RunJob(object{"action": "purge", "select": object{"state": "all"}})
			assert.Contains(t, sh.OK("check", "--deep", "--store", store), "agree with all 20")
		})
	}
}

func TestARepairNamesALostLetterAndLetsItComeAgain(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "redrive.db")
	r, sh := rig.Start(t, service.Config{Store: "sqlite://" + path}), rig.NewShell(t, "")
	push := func() int64 { return r.With("Idempotency-Key", "a").Push(object{"value": nil}).ID }
	push()
	executor(t, path, "DELETE FROM heads")()
	sh.Fails(1, "gone from the store (1): 1", "check", "--deep", "--store", "sqlite://"+path)
	sh.Fails(1, "now forgotten (1): 1", "check", "--repair", "--store", "sqlite://"+path)
	assert.EqualValues(t, 2, push())
	sh.OK("check", "--deep", "--store", "sqlite://"+path)
}
