//go:build real

package docs_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPrometheusTakesTheGrafanaDashboardsQueries(t *testing.T) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	require.NoError(t, json.Unmarshal([]byte(joined(read(t, "infra/monitoring/grafana.json"))), &dashboard))
	require.NotEmpty(t, dashboard.Panels)
	var rules []any
	for _, panel := range dashboard.Panels {
		rules = append(rules, map[string]any{"record": "query", "expr": regexp.MustCompile(`\$__\w+`).ReplaceAllString(panel.Targets[0].Expr, "5m")})
	}
	file := filepath.Join(t.TempDir(), "rules.yaml")
	text, err := json.Marshal(map[string]any{"groups": []any{map[string]any{"name": "queries", "rules": rules}}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, text, 0o600))
	output, err := exec.Command("promtool", "check", "rules", "--lint=none", file).CombinedOutput()
	require.NoError(t, err, "%s", output)
}
