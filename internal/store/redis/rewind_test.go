package redis

import (
	"cmp"
	"net/url"
	"strings"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
	"github.com/redrive/redrive/internal/store/storetest"
	"github.com/redrive/redrive/tests/servers"
)

// behindItsBack returns a store, a client of its Redis, and the start of its keys.
func behindItsBack(t *testing.T) (repository *store.Repository, redis *goredis.Client, prefix string) {
	location := servers.Redis(t)
	u, err := url.Parse(location)
	require.NoError(t, err)
	redis = goredis.NewClient(&goredis.Options{Addr: u.Host})
	t.Cleanup(func() { _ = redis.Close() })
	return mustOpen(t, location), redis, (&Driver{prefix: cmp.Or(u.Query().Get("prefix"), "redrive")}).key(0, "")
}

func backUp(t *testing.T, redis *goredis.Client, prefix string) (restore func()) {
	ctx := t.Context()
	for _, key := range redis.Keys(ctx, prefix+"*").Val() {
		require.NoError(t, redis.Copy(ctx, key, "backup "+key, 0, false).Err())
	}
	return func() {
		require.NoError(t, redis.Del(ctx, redis.Keys(ctx, prefix+"*").Val()...).Err())
		for _, key := range redis.Keys(ctx, "backup "+prefix+"*").Val() {
			require.NoError(t, redis.Rename(ctx, key, strings.TrimPrefix(key, "backup ")).Err())
		}
	}
}

func verified(t *testing.T, repository *store.Repository) *store.Verification {
	v, err := repository.Verify(t.Context())
	require.NoError(t, err)
	return &v
}

func drop(l *letter.Letter) error { return l.Drop(letter.Action{}) }

func TestAVersionThatTheStoreForgotIsNotTakenForALaterOne(t *testing.T) {
	repository, redis, prefix := behindItsBack(t)
	ctx := t.Context()
	claimed, err := insert(t, repository, 0)
	require.NoError(t, err)
	dropped := *claimed
	restore := backUp(t, redis, prefix)
	lease := letter.NewLease(letter.Action{}, claimed.Origin.Place, time.Minute)
	require.NoError(t, storetest.UpdateOne(ctx, repository, claimed, func(l *letter.Letter) error { return l.Claim(lease, false) }))

	restore()
	require.NoError(t, storetest.UpdateOne(ctx, repository, &dropped, drop))

	require.Error(t, storetest.UpdateOne(ctx, repository, claimed, func(l *letter.Letter) error { return l.Fail(lease.Token, "too late", 1) }))
	assert.Equal(t, letter.Dropped, claimed.State)
	assert.True(t, verified(t, repository).IsSound())
}

func TestALetterThatTheStoreForgotIsNotTakenForTheNextWithItsIDAndTime(t *testing.T) {
	repository, redis, prefix := behindItsBack(t)
	// One write by a clock that is ahead makes the stored time stand still.
	require.NoError(t, redis.HSet(t.Context(), prefix+string(store.Sequence), "at", time.Now().Add(time.Hour).UnixMilli()).Err())
	restore := backUp(t, redis, prefix)
	forgotten, err := insert(t, repository, 0)
	require.NoError(t, err)
	restore()
	next, err := insert(t, repository, 1)
	require.NoError(t, err)
	require.Equal(t, []any{forgotten.ID, forgotten.CreatedAt}, []any{next.ID, next.CreatedAt})
	assert.ErrorIs(t, storetest.UpdateOne(t.Context(), repository, forgotten, drop), letter.ErrNotFound)
}

func TestARepairMendsACellThatHasSeveralMembers(t *testing.T) {
	repository, redis, prefix := behindItsBack(t)
	ctx, index := t.Context(), prefix+string(indexKey)
	var last *letter.Letter
	var everyMember []goredis.Z
	for n := range 4 {
		var err error
		last, err = insert(t, repository, n)
		require.NoError(t, err)
		everyMember = append(everyMember, redis.ZRangeWithScores(ctx, index, 0, -1).Val()...)
	}
	require.NoError(t, storetest.UpdateOne(ctx, repository, last, drop))
	require.NoError(t, redis.ZAdd(ctx, index, everyMember...).Err())
	require.Positive(t, verified(t, repository).Stale)

	_, err := repository.Rebuild(ctx)
	require.NoError(t, err)
	assert.Equal(t, &store.Verification{Letters: 4}, verified(t, repository))
}
