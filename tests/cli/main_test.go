// Package cli_test runs the client commands as a shell does.
package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/functions/service"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
)

func TestMain(m *testing.M) { rig.Main(m) }

type object = map[string]any

func withoutKafka(t *testing.T) (*rig.Redrive, rig.Shell) {
	r := rig.Start(t, service.Config{Store: servers.Redis(t)})
	return r, rig.NewShell(t, r.URL)
}

func decode[T any](t *testing.T, text string) (value T) {
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

func save(t *testing.T, sh rig.Shell, name, content string) {
	require.NoError(t, os.WriteFile(filepath.Join(sh.Folder, name), []byte(content), 0o600))
}
