package retry_test

import (
	"bytes"
	"context"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/store"
	"github.com/redrive/redrive/internal/store/redis"
	"github.com/redrive/redrive/internal/store/storetest"
	"github.com/redrive/redrive/tests/servers"
)

func (r *rig) stored(t *testing.T) *letter.Letter {
	l, err := r.Store.Get(t.Context(), 1)
	require.NoError(t, err)
	return l
}

func TestALetterThatWasNotSentStandsAsItDidBeforeTheClaim(t *testing.T) {
	job := letter.Job{ID: 1, Mark: 1}
	claim := func(l *letter.Letter) error {
		return l.Claim(letter.Lease{Token: 1, Until: letter.At(time.Now().Add(time.Hour)), To: l.Origin.Place, Action: letter.Action{At: 1, Job: job}}, false)
	}
	for name, changes := range map[string][]func(*letter.Letter) error{
		"open":                     nil,
		"claimed by a dead runner": {claim},
		"replayed": {claim, func(l *letter.Letter) error {
			l.Lease.Action.Job = letter.Job{}
			return l.Confirm(1, l.Origin.Place, 2)
		}},
	} {
		r := newRig(t)
		for _, change := range changes {
			require.NoError(t, storetest.UpdateOne(t.Context(), r.Store, r.stored(t), change))
		}
		before := r.stored(t)
		r.whileSent = func(context.Context) error { return queue.ErrUntried }
		_, err := r.ReplayOne(t.Context(), 1, retry.Request{Actor: retry.Actor{Job: job}, Force: true})
		require.ErrorIs(t, err, queue.ErrUntried, name)
		assert.Equal(t, before.Status, r.stored(t).Status, name)
	}
}

func TestALetterThatCameBackUnderAClaimIsOpenWhenThatIsGivenBack(t *testing.T) {
	r := newRig(t)
	r.whileSent = func(context.Context) error { return nil }
	_, err := r.ReplayOne(t.Context(), 1, retry.Request{})
	require.NoError(t, err)
	r.whileSent = func(ctx context.Context) error {
		assert.NoError(t, storetest.UpdateOne(ctx, r.Store, r.stored(t), func(l *letter.Letter) error { return l.Return(storetest.Arrival(900), 1, 1) }))
		return queue.ErrUntried
	}
	_, err = r.ReplayOne(t.Context(), 1, retry.Request{Force: true})
	require.ErrorIs(t, err, queue.ErrUntried)
	assert.Equal(t, letter.Open, r.stored(t).State)
}

func TestAClaimWhoseReplyIsLostIsGivenBack(t *testing.T) {
	location, err := url.Parse(servers.Redis(t))
	require.NoError(t, err)
	proxy, err := servers.NewProxy(location.Host)
	require.NoError(t, err)
	defer proxy.Close()
	location.Host = proxy.Address
	repository, err := redis.Open(location)
	require.NoError(t, err)
	r := rigOn(t, repository)
	// Redis learns the script here, so that it runs the first that comes next.
	require.NoError(t, storetest.UpdateOne(t.Context(), r.Store, r.stored(t), func(*letter.Letter) error { return nil }))

	before := r.stored(t)
	proxy.Trap.Store(&servers.Trap{
		Matches: func(request []byte) bool { return bytes.Contains(request, []byte("evalsha")) }, AfterReply: true,
		Then: func() { assert.Equal(t, letter.Replaying, r.stored(t).State) },
	})
	_, err = r.ReplayOne(t.Context(), 1, retry.Request{})
	require.ErrorIs(t, err, store.ErrUnavailable)
	assert.Empty(t, r.replayIDs)
	assert.Equal(t, before.Status, r.stored(t).Status)
}
