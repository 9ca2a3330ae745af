//go:build real

package servers

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

// AreReal reports whether the tests run on real servers.
const AreReal = true

// Env returns a variable that servers.sh exports. A missing server fails the test.
func Env(tb testing.TB, name string) string {
	value := os.Getenv(name)
	require.NotEmpty(tb, value, `%s is not set; run tests/servers/servers.sh start, then eval "$(tests/servers/servers.sh env)"`, name)
	return value
}

// Kafka returns the address of the broker that all tests share.
func Kafka(tb testing.TB) string { return Env(tb, "REDRIVE_TEST_KAFKA") }

// Redis returns the URL of an empty store in the Redis that all tests share. It ends in a query.
func Redis(tb testing.TB) string {
	return "redis://" + Env(tb, "REDRIVE_TEST_REDIS") + "?prefix=" + UniqueName()
}
