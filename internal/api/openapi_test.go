package api_test

import (
	"encoding/json"
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/api"
)

var update = flag.Bool("update", false, "write the OpenAPI document")

func TestTheOpenAPIDocumentIsCurrent(t *testing.T) {
	const path = "../../openapi/openapi.json"
	current, err := json.MarshalIndent(api.New(api.Functions{}).OpenAPI(), "", "  ")
	require.NoError(t, err)
	if *update {
		require.NoError(t, os.WriteFile(path, append(current, '\n'), 0o600))
	}
	committed, err := os.ReadFile(path)
	require.NoError(t, err)
	require.JSONEq(t, string(current), string(committed), "run: task openapi")
}
