package stored_test

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/tests/servers"
)

var kinds = []struct {
	name   string
	create func(*testing.T) (location string)
	dump   func(t *testing.T, location string) []byte
	load   func(t *testing.T, dump []byte) (location string)
}{
	{"sqlite", createSQLite, dumpSQLite, loadSQLite},
	{"redis", func(t *testing.T) string { return servers.Redis(t) + "&shards=3" }, dumpRedis, loadRedis},
}

func createSQLite(t *testing.T) string { return "sqlite://" + filepath.Join(t.TempDir(), "redrive.db") }

func dumpSQLite(t *testing.T, location string) []byte {
	data, err := os.ReadFile(strings.TrimPrefix(location, "sqlite://"))
	require.NoError(t, err)
	return data
}

func loadSQLite(t *testing.T, dump []byte) string {
	location := createSQLite(t)
	require.NoError(t, os.WriteFile(strings.TrimPrefix(location, "sqlite://"), dump, 0o600))
	return location
}

// redisKey is the command that makes a key, since miniredis cannot read Redis's own dumps.
type redisKey struct {
	Command, Name string
	Arguments     [][]byte
}

func connect(t *testing.T, location string) (client *goredis.Client, prefix string) {
	parsed, err := url.Parse(location)
	require.NoError(t, err)
	client = goredis.NewClient(&goredis.Options{Addr: parsed.Host})
	t.Cleanup(func() { _ = client.Close() })
	return client, cmp.Or(parsed.Query().Get("prefix"), "redrive")
}

func dumpRedis(t *testing.T, location string) []byte {
	client, prefix := connect(t, location)
	var keys []redisKey
	for _, name := range client.Keys(t.Context(), prefix+":*").Val() {
		key := redisKey{Name: strings.TrimPrefix(name, prefix)}
		switch kind := client.Type(t.Context(), name).Val(); kind {
		case "string":
			key.Command, key.Arguments = "SET", [][]byte{[]byte(client.Get(t.Context(), name).Val())}
		case "hash":
			key.Command = "HSET"
			for field, value := range client.HGetAll(t.Context(), name).Val() {
				key.Arguments = append(key.Arguments, []byte(field), []byte(value))
			}
		default:
			require.Equal(t, "zset", kind)
			key.Command = "ZADD"
			for _, member := range client.ZRange(t.Context(), name, 0, -1).Val() {
				key.Arguments = append(key.Arguments, []byte("0"), []byte(member))
			}
		}
		keys = append(keys, key)
	}
	require.NotEmpty(t, keys)
	dump, err := json.Marshal(keys)
	require.NoError(t, err)
	return dump
}

func loadRedis(t *testing.T, dump []byte) string {
	location := servers.Redis(t)
	client, prefix := connect(t, location)
	var keys []redisKey
	require.NoError(t, json.Unmarshal(dump, &keys))
	for _, key := range keys {
		command := []any{key.Command, prefix + key.Name}
		for _, argument := range key.Arguments {
			command = append(command, argument)
		}
		require.NoError(t, client.Do(t.Context(), command...).Err())
	}
	return location
}

func pack(t *testing.T, path string, data []byte) {
	file, err := os.Create(path)
	require.NoError(t, err)
	defer file.Close()
	zipped := gzip.NewWriter(file)
	_, err = zipped.Write(data)
	require.NoError(t, err)
	require.NoError(t, zipped.Close())
}

func unpack(t *testing.T, path string) []byte {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	require.NoError(t, err)
	data, err := io.ReadAll(unzipped)
	require.NoError(t, err)
	return data
}
