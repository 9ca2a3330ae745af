package sqlite_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/store"
	"github.com/redrive/redrive/internal/store/sqlite"
	"github.com/redrive/redrive/internal/store/storetest"
)

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func(int) (*store.Repository, error) {
		path := filepath.Join(t.TempDir(), "new folder", "50% #1.db")
		return func(shards int) (*store.Repository, error) { return sqlite.Open(path, shards) }
	})
}

func identify(t *testing.T, path string) error {
	repository, err := sqlite.Open(path, 1)
	require.NoError(t, err)
	defer repository.Close()
	_, _, err = repository.Identify(t.Context())
	return err
}

func execute(t *testing.T, path, statement string) {
	db, err := sql.Open("sqlite", path)
	require.NoError(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), statement)
	require.NoError(t, err)
}

func TestOnlyTheOwnerCanReadANewFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "redrive.db")
	require.NoError(t, identify(t, path))
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
}

func TestFilesThatAreNotOursAreRefused(t *testing.T) {
	folder := t.TempDir()
	text, foreign, newer := filepath.Join(folder, "text"), filepath.Join(folder, "foreign"), filepath.Join(folder, "newer")
	require.NoError(t, os.WriteFile(text, []byte("notes that someone would not like to lose"), 0o600))
	execute(t, foreign, `CREATE TABLE customers (name)`)
	require.NoError(t, identify(t, newer))
	execute(t, newer, `UPDATE redrive_store SET description = '{"format": 99, "shards": "new"}'`)

	for path, words := range map[string]string{text: "not a database", foreign: "another program's", newer: "upgrade Redrive"} {
		err := identify(t, path)
		require.ErrorIs(t, err, store.ErrUnusable)
		require.ErrorContains(t, err, words)
	}
}
