//go:build real

package docs_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/internal/fingerprint"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
	"github.com/redrive/redrive/tests/workload"
)

// CI runs the tests and starts the servers itself, tests/release runs the other go commands, and tests/lambda that of aws. Nothing runs Docker.
var runElsewhere = regexp.MustCompile(`(?m)^ *(go (test|install|mod)|tests/servers/|aws |docker |.*task localstack|export REDRIVE_TOKEN).*\n`)

// toolsFolder is the whole of a script's path, so that a new command in the docs fails until someone has seen what it would reach.
func toolsFolder(t *testing.T) string {
	folder := t.TempDir()
	for _, name := range []string{"curl", "grep", "gzip", "openssl", "sleep"} {
		path, err := exec.LookPath(name)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(path, filepath.Join(folder, name)))
	}
	return folder
}

// In a shell, a server stays in the background until the next one starts, and any answer but a 2xx is a failure.
const prelude = `set -e
stop() { [ -z "$server" ] || { kill "$server"; wait "$server"; }; }
trap stop EXIT
curl() { command curl --silent --fail-with-body "$@"; }
await() { until command curl --silent "$REDRIVE_SERVER$1" | grep -q "$2"; do kill -0 "$server"; sleep 0.02; done; }
redrive() {
	case $1 in serve | relay) ;; *) echo y | "$BINARY" "$@"; return ;; esac
	stop
	"$BINARY" "$@" &
	server=$!
	await /healthz .
	case $* in *--kafka*) await /v1/stats '"open":[1-9]' ;; esac
}
`

// The walk-through, whose output is shown too, has a test of its own.
func TestTheCommandsInTheManualWork(t *testing.T) {
	failure := workload.StandardFailure(0)
	group := fingerprint.Group(letter.Failure{Type: failure.Cause, Message: failure.Message, Stack: failure.Stack})
	for path, page := range pages(t) {
		script := runElsewhere.ReplaceAllString(strings.Join(blocks("sh", page), ""), "")
		if strings.TrimSpace(script) == "" {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "orders", "orders.DLT"))
			require.NoError(t, err)
			defer cluster.Close()
			broker := cluster.ListenAddrs()[0]
			producer, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.DefaultProduceTopic("orders.DLT"))
			require.NoError(t, err)
			defer producer.Close()
			require.NoError(t, producer.ProduceSync(t.Context(), workload.Standard(0)).FirstErr())

			address, err := servers.FreeAddress()
			require.NoError(t, err)
			here := strings.NewReplacer(
				"localhost:8080", address, "localhost:10000", address, "--listen 127.0.0.1", "--listen "+address, "localhost:9092", broker, "--kafka ...", "--kafka "+broker,
				"127.0.0.1:9000", strings.TrimPrefix(rig.NewReceiver(t).URL, "http://"), "redis://...", "'"+servers.Redis(t)+"'", "9f2c41d07be35a18", group, "go run ./functions/", "")
			sh := rig.NewShell(t, "http://"+address)
			sh.Env = append(sh.Env, "BINARY="+rig.Binary(t), "REDRIVE_LISTEN="+address, "PATH="+toolsFolder(t), "TMPDIR="+t.TempDir())
			for _, config := range blocks("yaml", page) {
				require.NoError(t, os.WriteFile(filepath.Join(sh.Folder, "relay.yaml"), []byte(here.Replace(config)), 0o600))
				break
			}
			start := "redrive serve --kafka localhost:9092\n"
			if archives := matches(`(\S+\.jsonl\.gz)`, script); archives != nil {
				start += "redrive export | gzip >" + archives[0] + "\n"
			}
			result := sh.Capture(sh.Command("/bin/sh", "-c", prelude+here.Replace(start+script)))
			require.Zero(t, result.Code, "%s\n%s", result.Out, result.Err)
		})
	}
}
