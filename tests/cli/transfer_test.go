package cli_test

import (
	"bytes"
	"compress/gzip"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/app"
	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
)

// inParts serves the API with a limit on bodies, as Lambda has.
func inParts(t *testing.T) (rig.Client, rig.Shell) {
	built, err := app.New(t.Context(), &config.Config{Store: servers.Redis(t)}, app.Options{Log: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, built.Close()) })
	built.MaxResponseBytes = 5000
	server := httptest.NewServer(api.New(built.Functions))
	t.Cleanup(server.Close)
	return rig.Client{TB: t, URL: server.URL}, rig.NewShell(t, server.URL)
}

func TestAStoreMovesThroughAFile(t *testing.T) {
	t.Parallel()
	source, sh := inParts(t)
	for range 20 {
		source.Push(object{"value": object{"text": strings.Repeat("x", 1000)}})
	}
	source.Act("drop", 7, nil)
	assert.Contains(t, sh.OK("export", "--state", "all", "-o", "all.jsonl"), "20 letters")
	sh.Fails(2, "exists", "export", "-o", "all.jsonl")
	sh.Fails(2, "column", "export", "--where", "a>", "-o", "bad.jsonl")
	files, _ := filepath.Glob(filepath.Join(sh.Folder, "*.jsonl*"))
	require.Len(t, files, 1)
	exported, err := os.ReadFile(files[0])
	require.NoError(t, err)
	assert.NotContains(t, string(exported), `"next"`)

	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = zipper.Write(exported)
	require.NoError(t, zipper.Close())
	save(t, sh, "all.jsonl.gz", zipped.String())
	save(t, sh, "cut.jsonl.gz", zipped.String()[:zipped.Len()-4])
	lines := strings.SplitAfter(string(exported), "\n")
	save(t, sh, "bad.jsonl", strings.Join(lines[:14], "")+"{\n")

	whole, _ := withoutKafka(t)
	parted, _ := inParts(t)
	for _, target := range []rig.Client{whole.Client, parted} {
		assert.Equal(t, api.Imported{Imported: 20, Adopted: true}, decode[api.Imported](t, sh.OK("import", "all.jsonl.gz", "--json", "--server", target.URL)))
		assert.Equal(t, source.Get(7).History, target.Get(7).History)
		sh.Fails(2, "line 15", "import", "bad.jsonl", "--server", target.URL)
		sh.Fails(2, "cut.jsonl.gz: unexpected EOF\n  Some letters may be stored", "import", "cut.jsonl.gz", "--server", target.URL)
	}
}
