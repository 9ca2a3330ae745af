package app

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/adrg/xdg"

	"github.com/redrive/redrive/internal/store"
	"github.com/redrive/redrive/internal/store/redis"
)

// Lambda allows 10 seconds for a start.
const startTimeout = 5 * time.Second

type sqliteOpener = func(path string, shards int) (*store.Repository, error)

func (a *App) openStore(ctx context.Context, location string, o Options) error {
	repository, kind, shown, err := open(location, o.OpenSQLite)
	if err != nil {
		return fmt.Errorf("store: %w", err)
	}
	a.Store, a.StoreName = repository, shown
	a.Checks[kind+" (store)"] = func(ctx context.Context) error {
		_, _, err := repository.Identify(ctx)
		return err
	}
	if o.LeaveStoreUntried {
		return nil
	}

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	switch id, _, err := repository.Identify(ctx); {
	case errors.Is(err, store.ErrUnusable):
		return fmt.Errorf("%s: %w", shown, err)
	case err != nil:
		a.Log.Warn("the store does not answer; waiting for it", "store", shown, "error", err)
	default:
		a.Log.Info("opened the store", "store", shown, "id", id)
	}
	return nil
}

// open also returns the location without its secrets.
func open(location string, openSQLite sqliteOpener) (repository *store.Repository, kind, shown string, err error) {
	if location == "" {
		location = "sqlite://" + filepath.Join(xdg.DataHome, "redrive", "redrive.db")
	}
	// The path is taken as typed, since people do not escape a % or a # in a file's name.
	if path, isSQLite := strings.CutPrefix(location, "sqlite://"); isSQLite {
		if openSQLite == nil {
			return nil, "", "", errors.New("a function has no disk that lasts; set REDRIVE_STORE to a Redis URL")
		}
		if trimmed := strings.TrimPrefix(path, "/"); filepath.VolumeName(trimmed) != "" {
			path = trimmed
		}
		if !filepath.IsAbs(path) || strings.Contains(path, "?") {
			return nil, "", "", errors.New("a SQLite store is an absolute path with no options, as in sqlite:///var/lib/redrive/redrive.db")
		}
		repository, err = openSQLite(path, 1)
		return repository, "sqlite", location, err
	}
	u, err := url.Parse(location)
	if err != nil {
		// The parser's error would quote the password.
		return nil, "", "", errors.New("it is not a valid URL; a password needs its special characters percent-encoded")
	}
	if scheme, _, _ := strings.Cut(u.Scheme, "+"); scheme != "redis" && scheme != "rediss" {
		return nil, "", "", errors.New("the URL must start with sqlite://, redis://, redis+cluster:// or redis+sentinel://, or rediss for TLS")
	}
	if strings.Contains(u.Path+u.Fragment, "@") || u.Fragment != "" {
		return nil, "", "", errors.New("a password needs its special characters percent-encoded")
	}
	repository, err = redis.Open(u)
	return repository, "redis", u.Scheme + "://" + u.Host + u.Path, err
}
