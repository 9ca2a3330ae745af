//go:build !real

package servers

import (
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
)

// AreReal reports whether the tests run on real servers.
const AreReal = false

// Kafka returns the address of an in-process broker.
func Kafka(tb testing.TB) string {
	// As a real broker does by default, it would create any topic that a client asked it to.
	cluster, err := kfake.NewCluster(kfake.NumBrokers(3), kfake.AllowAutoTopicCreation())
	require.NoError(tb, err)
	tb.Cleanup(cluster.Close)
	return cluster.ListenAddrs()[0]
}

// Redis returns the URL of an empty store in an in-process Redis. It ends in a query.
func Redis(tb testing.TB) string {
	return "redis://" + miniredis.RunT(tb).Addr() + "?durability=external"
}
