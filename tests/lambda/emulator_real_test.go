//go:build real

package lambda_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
)

// moto also returns the AWS CLI, which reaches nothing else.
func moto(t *testing.T) (env []string, aws func(args ...string) string) {
	variables := servers.Moto(t)
	endpoint := variables["AWS_ENDPOINT_URL"]
	env = []string{"REDRIVE_LOCALSTACK=" + endpoint}
	for name, value := range variables {
		env = append(env, name+"="+value)
	}
	return env, func(args ...string) string { return run(t, env, "aws", append(args, "--endpoint-url", endpoint)...) }
}

func run(t *testing.T, env []string, program string, args ...string) string {
	command := exec.CommandContext(t.Context(), program, args...)
	command.Env, command.Stderr = append(os.Environ(), env...), t.Output()
	output, err := command.Output()
	require.NoError(t, err)
	return strings.TrimSpace(string(output))
}

func emulate(t *testing.T, executable string, env []string) invoker {
	address, _ := servers.FreePort(t)
	runtime, _ := servers.FreePort(t)
	servers.Launch(t, address, env, "aws-lambda-rie", "--runtime-interface-emulator-address", address, "--runtime-api-address", runtime, executable)
	return func(ctx context.Context, event []byte) ([]byte, error) {
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+address+"/2015-03-31/functions/function/invocations", bytes.NewReader(event))
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		answer, err := io.ReadAll(response.Body)
		if err == nil && (response.StatusCode != http.StatusOK || bytes.HasPrefix(answer, []byte(`{"error`))) {
			err = errors.New(response.Status + ": " + string(answer))
		}
		return answer, err
	}
}

func TestTheScenarioOnTheLambdaEmulator(t *testing.T) {
	scenario(t, func(t *testing.T, configText string) deployment {
		env, aws := moto(t)
		folder := t.TempDir()
		aws("secretsmanager", "create-secret", "--name", "redrive", "--secret-string", configText)
		f := deploy(t, func(function api.Function) invoker {
			executable, err := rig.BuildProgram(folder, string(function))
			require.NoError(t, err)
			return emulate(t, executable, append(env, "REDRIVE_CONFIG_SECRET=redrive"))
		})
		require.ErrorContains(t, f.invoke(api.Ingest, []byte(`{}`)), "no known shape")
		return f.deployment()
	})
}

// emptyZips are enough for moto, which runs no function.
func emptyZips(t *testing.T, folder string) {
	var empty bytes.Buffer
	require.NoError(t, zip.NewWriter(&empty).Close())
	for _, function := range allFunctions {
		require.NoError(t, os.WriteFile(filepath.Join(folder, string(function)+".zip"), empty.Bytes(), 0o600))
	}
}

// The linters accept loops that the first step of a deployment does not.
func TestSAMPackagesTheTemplate(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(folder, "infra"), os.DirFS("../../infra")))
	require.NoError(t, os.Mkdir(filepath.Join(folder, "dist"), 0o700))
	emptyZips(t, filepath.Join(folder, "dist"))
	env, aws := moto(t)
	aws("s3", "mb", "s3://artifacts")
	packaged := run(t, append(env, "SAM_CLI_TELEMETRY=0"), "sam", "package", "--language-extensions", "--no-progressbar",
		"--template", filepath.Join(folder, "infra", "template.yaml"), "--s3-bucket", "artifacts")
	assert.Equal(t, len(allFunctions), strings.Count(packaged, "CodeUri: s3://artifacts/"))
}

func TestMotoTakesTheCallsOfTheLocalStackScript(t *testing.T) {
	folder := t.TempDir()
	emptyZips(t, folder)
	env, aws := moto(t)
	env = append(env, "REDRIVE_DIST="+folder, "REDRIVE_TOKEN=secret")
	assert.Equal(t, 3, strings.Count(run(t, env, "../../localstack/up.sh"), ".lambda-url."))
	assert.Contains(t, aws("lambda", "list-event-source-mappings"), "orders-dlq")
	assert.Contains(t, aws("events", "list-targets-by-rule", "--rule", "redrive"), "redrive-alert")
}
