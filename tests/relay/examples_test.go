package relay_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

func TestTheFilesInTheManualAndTheSidecarAreValid(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/relay.md")
	require.NoError(t, err)
	sidecar, err := os.ReadFile("../../infra/sidecar.yaml")
	require.NoError(t, err)
	var configMap struct{ Data map[string]string }
	require.NoError(t, yaml.Unmarshal(sidecar, &configMap))

	for _, text := range []string{strings.TrimPrefix(strings.Split(string(manual), "```")[1], "yaml"), configMap.Data["relay.yaml"]} {
		code, output := dryRun(t, text, "TOKEN=a KAFKA_PASSWORD=b", "")
		assert.Zero(t, code, output)
		assert.Contains(t, output, "producers=1 consumers=1")
	}
}
