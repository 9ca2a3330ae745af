//go:build release

// Package release_test uses what task release has built, and the last commit, as a user would: outside the checkout.
package release_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/tests/rig"
)

const module = "github.com/redrive/redrive"

func inCheckout(t *testing.T, path string) string {
	absolute, err := filepath.Abs(filepath.Join("..", "..", path))
	require.NoError(t, err)
	return absolute
}

func run(t *testing.T, folder, script string, env ...string) string {
	command := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", script)
	command.Dir, command.Env = folder, append(os.Environ(), env...)
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s\n%s", script, output)
	return strings.TrimSpace(string(output))
}

// runsTheDemo returns the binary's version.
func runsTheDemo(t *testing.T, binary string) string {
	demo := rig.RunProgram(t, binary, nil, "serve", "--demo").AwaitListening().AwaitDemo()
	assert.Equal(t, http.StatusOK, demo.Do("GET /", nil).Status)
	assert.Contains(t, run(t, t.TempDir(), binary+" groups --server "+demo.URL), demo.Groups("")[0].ID[:6])
	assert.Zero(t, demo.Terminate())
	version := strings.TrimPrefix(run(t, t.TempDir(), binary+" --version"), "redrive ")
	assert.Regexp(t, `^v\d+\.\d+\.\d+`, version)
	return version
}

func TestTheBinaryOfAnArchiveRunsTheDemo(t *testing.T) {
	release, folder := inCheckout(t, "dist/release"), t.TempDir()
	assert.Equal(t, 4, strings.Count(run(t, release, "shasum -a 256 -c checksums.txt"), "_lambda_"))
	archive := run(t, release, fmt.Sprintf("ls *_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH))
	run(t, folder, "tar --strip-components 1 -xzf "+filepath.Join(release, archive))
	assert.Contains(t, archive, runsTheDemo(t, filepath.Join(folder, "redrive")))
}

func TestGoInstallOfAGitURLRunsTheDemo(t *testing.T) {
	folder := t.TempDir()
	run(t, folder, "git clone -q --bare "+inCheckout(t, "")+" redrive.git && go install "+module+"/functions/redrive@$(git -C redrive.git rev-parse HEAD)",
		"GOBIN="+folder, "GOPRIVATE="+module, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+folder+"/redrive.git.insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	runsTheDemo(t, filepath.Join(folder, "redrive"))
}

func TestAnotherModuleImportsThePublicPackages(t *testing.T) {
	folder := t.TempDir()
	manual, err := os.ReadFile(inCheckout(t, "docs/go.md"))
	require.NoError(t, err)
	commands := strings.TrimPrefix(strings.Split(string(manual), "```")[1], "sh")
	run(t, folder, "git clone -q "+inCheckout(t, "")+" redrive && mkdir shop")
	require.NoError(t, os.WriteFile(filepath.Join(folder, "shop", "main.go"), fmt.Appendf(nil, `package main

import ("context"; "fmt"; "%[1]s/functions/consumer"; "%[1]s/functions/service")

func main() {
	redrive, err := service.New(context.Background(), service.Config{Store: "sqlite://%s/redrive.db"})
	fmt.Print(err, redrive.Close(), consumer.Permanent(context.Canceled) != nil)
}`, module, folder), 0o600))
	assert.Contains(t, run(t, filepath.Join(folder, "shop"), "go mod init shop\n"+commands+"go run ."), "<nil> <nil> true")
}
