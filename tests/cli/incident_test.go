//go:build unix

package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/tests/rig"
)

var (
	transcripts = regexp.MustCompile("(?s)```console\n(.*?)```")
	// The demo goes on taking orders, so counts and times vary.
	varying = regexp.MustCompile(`\d+ \w+ ago|now|\d[\d,:-]*|[·▁-█]+|\s+`)
)

func shape(text string) string { return varying.ReplaceAllString(text, "") }

// It types each command of the docs into a shell, answers yes, and looks for each line that the docs show.
func TestTheWalkThroughWorksAsWritten(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/incident.md")
	require.NoError(t, err)
	demo := rig.ServeDemo(t)
	sh := rig.NewShell(t, demo.URL).Typing("y\n")
	sh.Env = append(sh.Env, "PATH="+filepath.Dir(rig.Binary(t)))

	for _, transcript := range transcripts.FindAllStringSubmatch(string(page), -1) {
		for _, step := range strings.Split("\n"+strings.ReplaceAll(transcript[1], "\\\n", ""), "\n$ ")[1:] {
			command, shown, _ := strings.Cut(step, "\n")
			result := sh.Capture(sh.Command("/bin/sh", "-c", command+" 2>&1"))
			want := 0
			if strings.Contains(shown, "tripped") {
				want = 3
				rig.Eventually(t, "the canary's letters to be back", func() bool { return demo.Job(1).CameBack == 10 })
			}
			require.Equal(t, want, result.Code, "%s\n%s", command, result.Out)
			for line := range strings.Lines(shown) {
				line, _, _ = strings.Cut(strings.TrimSuffix(line, " y\n"), "…")
				assert.Contains(t, shape(result.Out), shape(line), "%s\n%s", command, result.Out)
			}
		}
	}
	tripped, repaired, dropped, restored := demo.Job(1), demo.Job(2), demo.Job(3), demo.Job(4)
	assert.Equal(t, []any{"cancelled", int64(10)}, []any{tripped.State, tripped.Done})
	assert.Equal(t, []int64{repaired.Total, 0}, []int64{repaired.Done, repaired.CameBack})
	assert.Equal(t, dropped.Total, restored.Done)
	assert.Zero(t, demo.Stats().Dropped)
}
