// Package sqlite keeps a store in one SQLite file.
package sqlite

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"

	"modernc.org/sqlite"
	sqlitelib "modernc.org/sqlite/lib"

	"github.com/redrive/redrive/internal/store"
)

//go:embed schema.sql
var schema string

// diskReserve is left free for replays, drops and the write-ahead log.
const diskReserve = 64 << 20

// Driver implements store.Driver.
type Driver struct {
	folder string
	// SQLite has one writer at a time, so writes queue for one connection while reads go on.
	writer *sql.DB
	reader *sql.DB
}

// Open opens the file, and creates it and its folder if need be. Only its owner may read it.
// More than one shard is of use only to tests.
func Open(path string, shards int) (*store.Repository, error) {
	d := &Driver{folder: filepath.Dir(path)}
	if err := os.MkdirAll(d.folder, 0o700); err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600) //nolint:gosec // The operator chooses the path.
		if err != nil {
			return nil, err
		}
		if err := file.Close(); err != nil {
			return nil, err
		}
	}
	// FULL syncs the log at every commit; fullfsync makes macOS pass that on to the disk.
	// Without secure_delete, a purged letter would stay in the file's free pages.
	name := "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() +
		"?_pragma=busy_timeout(15000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(ON)"
	var err error
	if d.writer, err = sql.Open("sqlite", name+"&_txlock=immediate&_pragma=secure_delete(ON)&_pragma=cache_size(-32768)&_pragma=wal_autocheckpoint(8192)"); err != nil {
		return nil, err
	}
	if d.reader, err = sql.Open("sqlite", name+"&_pragma=query_only(ON)"); err != nil {
		return nil, errors.Join(err, d.writer.Close())
	}
	readers := max(4, runtime.GOMAXPROCS(0))
	d.writer.SetMaxOpenConns(1)
	d.reader.SetMaxOpenConns(readers)
	d.reader.SetMaxIdleConns(readers)
	return store.New(d, shards), nil
}

// Close implements store.Driver.
func (d *Driver) Close() error { return errors.Join(d.reader.Close(), d.writer.Close()) }

// Inspect implements store.Driver. A file does not go back in time while it is open, so run is empty.
func (d *Driver) Inspect(ctx context.Context, fresh []byte) (description []byte, run string, err error) {
	const read = `SELECT description FROM redrive_store`
	if d.reader.QueryRowContext(ctx, read).Scan(&description) == nil {
		return description, "", nil
	}
	err = d.write(ctx, func(tx *transaction) error {
		var foreign bool
		err := tx.QueryRowContext(ctx, `SELECT count(*) > 0 AND sum(name = 'redrive_store') = 0 FROM sqlite_schema`).Scan(&foreign)
		if foreign {
			return fmt.Errorf("%w: the file is another program's database", store.ErrUnusable)
		}
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, schema); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `INSERT OR IGNORE INTO redrive_store VALUES (1, ?)`, fresh); err != nil {
			return err
		}
		return tx.QueryRowContext(ctx, read).Scan(&description)
	})
	return description, "", err
}

// Room implements store.Driver.
func (d *Driver) Room(context.Context, int) (int64, error) {
	free, err := freeBytes(d.folder)
	return free - diskReserve, err
}

func classify(err error) error {
	failure, isSQLite := errors.AsType[*sqlite.Error](err)
	if !isSQLite {
		return err
	}
	const primaryCode = 0xff
	switch failure.Code() & primaryCode {
	case sqlitelib.SQLITE_FULL:
		return fmt.Errorf("%w: %w", store.ErrFull, err)
	case sqlitelib.SQLITE_NOTADB, sqlitelib.SQLITE_CANTOPEN, sqlitelib.SQLITE_READONLY, sqlitelib.SQLITE_CORRUPT:
		return fmt.Errorf("%w: %w", store.ErrUnusable, err)
	default:
		return err
	}
}
