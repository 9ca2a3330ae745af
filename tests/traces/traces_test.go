//go:build real

// Package traces_test checks the groups of failures that real programs throw.
package traces_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/fingerprint"
	"github.com/redrive/redrive/internal/letter"
)

// A program fails once for each cause and word. The words stand for input that has no digit to mask it by.
var words = []string{"apple", "Kettle", "oslo", "blanket", "Ghent", "zebra"}

// Each is run in a copy of the program's folder. The last command prints the failures.
var commands = map[string][][]string{
	"java":   {{"java", "Shop.java"}},
	"golang": {{"go", "run", "main.go"}},
	"python": {{"python3", "shop.py"}},
	"node":   {{"node", "shop.mjs"}},
	"dotnet": {{"dotnet", "build", "--disable-build-servers", "--output", "out"}, {"dotnet", "out/Shop.dll"}},
}

func TestEachCauseHasOneGroupOfItsOwn(t *testing.T) {
	owners := map[string]string{}
	for language := range commands {
		t.Run(language, func(t *testing.T) {
			// Two runs in different folders stand for two hosts.
			thrown := run(t, language)
			for cause, failures := range run(t, language) {
				thrown[cause] = append(thrown[cause], failures...)
			}
			assert.ElementsMatch(t, slices.Collect(maps.Keys(titles[language])), slices.Collect(maps.Keys(thrown)))

			for cause, failures := range thrown {
				require.Len(t, failures, 2*len(words), cause)
				group := fingerprint.Group(failures[0])
				assert.Empty(t, owners[group], "shares a group with %s", cause)
				owners[group] = language + ": " + cause
				assert.Regexp(t, titlePattern(titles[language][cause]), fingerprint.Title(failures[0]), cause)
				for _, failure := range failures {
					for form, arrived := range forms(failure) {
						require.Equal(t, group, fingerprint.Group(arrived), "%s, as %s: %s\n%s\nagainst\n%s",
							cause, form, fingerprint.Title(arrived), arrived, failures[0])
					}
				}
			}
		})
	}
}

// forms returns the ways in which one failure may be reported.
func forms(failure letter.Failure) map[string]letter.Failure {
	text := failure.Stack
	switch {
	case text == "":
		text = failure.Message
	case failure.Type == "panic":
		text = "panic: " + failure.Message + "\n\n" + text
	}
	return map[string]letter.Failure{
		"headers": failure,
		"stack":   {Stack: text},
		"message": {Message: text},
		"CRLF":    {Stack: strings.ReplaceAll(text, "\n", "\r\n")},
		"parsed":  fingerprint.Parse(text),
	}
}

func run(t *testing.T, language string) map[string][]letter.Failure {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "shop")
	require.NoError(t, os.CopyFS(folder, os.DirFS(language)))

	var output []byte
	for i, arguments := range commands[language] {
		if i == len(commands[language])-1 {
			arguments = slices.Concat(arguments, words)
		}
		var complaints bytes.Buffer
		command := exec.CommandContext(t.Context(), arguments[0], arguments[1:]...)
		command.Dir, command.Stderr = folder, &complaints
		command.Env = append(os.Environ(), dotnetOffline...)
		var err error
		output, err = command.Output()
		require.NoError(t, err, "%s\n%s%s", command, output, &complaints)
	}

	thrown := map[string][]letter.Failure{}
	for line := range bytes.Lines(output) {
		var printed struct {
			Cause string
			letter.Failure
		}
		require.NoError(t, json.Unmarshal(line, &printed), "%s", line)
		thrown[printed.Cause] = append(thrown[printed.Cause], printed.Failure)
	}
	return thrown
}

var dotnetOffline = []string{
	"DOTNET_CLI_TELEMETRY_OPTOUT=1", "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1", "DOTNET_NOLOGO=1",
	"DOTNET_GENERATE_ASPNET_CERTIFICATE=0", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1",
}
