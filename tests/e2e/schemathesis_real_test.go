//go:build real

package e2e_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
)

var examples = flag.Int("examples", 20, "how many requests Schemathesis makes up for each operation")

// Every replay goes to a callback that takes it, since a destination that refuses is a 502 by design.
func TestSchemathesisFindsNoAnswerOutsideTheDocument(t *testing.T) {
	callback := rig.NewReceiver(t)
	p := rig.Serve(t, []string{"REDRIVE_TOKEN=secret", fmt.Sprintf(
		"REDRIVE_CONFIG_TEXT={store: %q, endpoints: {http: [{name: hook, url: %q}]}, routes: [{to: {endpoint: hook}}]}", servers.Redis(t), callback.URL)})
	admin := p.With("Authorization", "Bearer secret")
	for range 20 {
		admin.Push(object{"origin": object{"topic": "orders"}, "key": object{"base64": "/w=="}, "value": object{"text": `{"status": "pending"}`}})
	}
	admin.Plan(object{"action": "replay", "select": object{}, "canary": 1})
	run := exec.CommandContext(t.Context(), "schemathesis", "run", p.URL+"/openapi.json", "--header", "Authorization: Bearer secret",
		"--checks", "not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance,response_schema_conformance",
		"--phases", "examples,coverage,fuzzing", "--max-examples", fmt.Sprint(*examples), "--seed", "1", "--generation-database", "none", "--suppress-health-check", "all", "--no-color")
	run.Dir, run.Env = t.TempDir(), append(os.Environ(), "SCHEMATHESIS_HOOKS=hooks")
	require.NoError(t, os.WriteFile(filepath.Join(run.Dir, "hooks.py"), []byte(`__import__("schemathesis").serializer.alias("application/x-ndjson", "application/json")`), 0o600))
	output, err := run.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Regexp(t, `Tested: 4\d`, string(output))
	t.Log(regexp.MustCompile(`\d+ generated.*`).FindString(string(output)))
}
