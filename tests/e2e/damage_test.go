package e2e_test

import (
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/tests/rig"
)

// damage overwrites some fields of one of the store's hashes, or all of them.
func (s *shop) damage(table string, fields ...string) {
	location, err := url.Parse(s.config.Store)
	require.NoError(s.t, err)
	redis := goredis.NewClient(&goredis.Options{Addr: location.Host})
	defer redis.Close()
	keys := redis.Keys(s.t.Context(), location.Query().Get("prefix")+"*:"+table).Val()
	require.Len(s.t, keys, 1)
	if len(fields) == 0 {
		fields = redis.HKeys(s.t.Context(), keys[0]).Val()
	}
	for _, field := range fields {
		require.NoError(s.t, redis.HSet(s.t.Context(), keys[0], field, "junk").Err())
	}
}

func TestADamagedLetterHarmsNoOther(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.fail(text("k", "1"), text("k", "2"), text("k", "3"))
	s.AwaitCount(3)
	s.damage("bodies", "2")
	s.damage("heads", "3")

	letters := s.List("state=all")
	require.Len(t, letters, 2)
	assert.Equal(t, "1", *letters[0].Value.Text)
	assert.Contains(t, letters[1].Problem, "damaged")
	s.Refused(http.StatusConflict, "damaged", rig.Action("replay", 2), object{"force": true})
	assert.Equal(t, "dropped", s.Act("drop", 2, nil).State)
	s.Refused(http.StatusInternalServerError, "damaged", "GET /v1/letters/3", nil)
}

func TestARecordThatRedriveCannotHandleIsPoisonedCountedAndAlertedOn(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	s.config.Alerts.Every = 50 * time.Millisecond
	s.start()
	reread := &kgo.Record{Key: []byte(s.dlt), Headers: headers("redrive-id=7-0000000000000001-1")}
	s.fail(reread)
	s.AwaitCount(1)
	s.Stop()

	s.damage("identities")
	s.fail(text("k", "after"))
	s.config.Group = s.Prefix + "from-the-start"
	assert.Equal(t, "after", *s.start().Await(2)[1].Value.Text)
	assert.EqualValues(t, 1, s.Stats().Poisoned)
	assert.True(t, slices.ContainsFunc(s.Records("redrive.poison"), func(r *kgo.Record) bool { return string(r.Key) == s.dlt }))
	rig.Eventually(t, "the alert", func() bool { return s.Log.Has(`"alert firing" rule=poisoned`) })
}

func TestADeepCheckNamesDamagedLetters(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.fail(text("k", "1"), text("k", "2"), text("k", "3"))
	s.AwaitCount(3)
	s.damage("bodies", "2")
	rig.NewShell(t, "").Fails(1, "unreadable (1): 2", "check", "--repair", "--store", s.config.Store)
	assert.Len(t, s.List(""), 3)
}
