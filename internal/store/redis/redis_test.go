package redis

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
	"github.com/redrive/redrive/internal/store/storetest"
	"github.com/redrive/redrive/tests/servers"
)

func open(location string) (*store.Repository, error) {
	u, err := url.Parse(location)
	if err != nil {
		return nil, err
	}
	return Open(u)
}

func mustOpen(t *testing.T, location string) *store.Repository {
	repository, err := open(location)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, repository.Close()) })
	return repository
}

func insert(t *testing.T, repository *store.Repository, n int) (*letter.Letter, error) {
	l := letter.New(storetest.Arrival(n))
	packed, err := store.Pack([]*letter.Letter{l})
	require.NoError(t, err)
	_, err = repository.Insert(t.Context(), packed)
	return l, err
}

func runContract(t *testing.T, newStore func(testing.TB) string) {
	storetest.Run(t, func(t *testing.T) func(int) (*store.Repository, error) {
		location := newStore(t)
		return func(shards int) (*store.Repository, error) {
			return open(fmt.Sprintf("%s&shards=%d", location, shards))
		}
	})
}

func TestContract(t *testing.T) { runContract(t, servers.Redis) }

func TestBadURLsAreExplained(t *testing.T) {
	for location, words := range map[string]string{
		"redis://127.0.0.1:1?durability=none": "external",
		"redis://127.0.0.1:1?shards=0":        "from 1 to 256",
		"redis://127.0.0.1:1?prefix={a}":      "prefix",
		"redis://127.0.0.1:1?durabilty=x":     "durabilty",
		"redis+sentinel://127.0.0.1:1":        "master_name",
		"redis+ring://127.0.0.1:1":            "neither cluster nor sentinel",
	} {
		_, err := open(location)
		assert.ErrorContains(t, err, words, location)
	}
}

func TestShardsSpreadEvenlyOverSlots(t *testing.T) {
	require.Equal(t, 0x31c3, slot("123456789"), "the check value in the cluster specification")
	tags := hashTags()
	for _, primaries := range []int{2, 3, 4, 6} {
		shards := make([]int, primaries)
		for _, tag := range tags[:clusterShards] {
			shards[slot(tag)*primaries/clusterSlots]++
		}
		for _, count := range shards {
			assert.InDelta(t, clusterShards/primaries, count, 1, "%v", shards)
		}
	}
}
