// Package archive writes files to a gocloud.dev bucket. A program links the drivers that it offers.
package archive

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"gocloud.dev/blob"
)

// Bucket connects for each file, so that it holds nothing between the passes that use it.
type Bucket struct {
	url string
}

// New checks the URL, and does no I/O.
func New(location string) (*Bucket, error) {
	u, err := url.Parse(location)
	if err != nil || !blob.DefaultURLMux().ValidBucketScheme(u.Scheme) {
		return nil, fmt.Errorf("it must be none, or a valid URL that in this program starts with %s://",
			strings.Join(blob.DefaultURLMux().BucketSchemes(), "://, "))
	}
	if u.Scheme == "file" {
		if u.Host != "" {
			return nil, errors.New("a folder is an absolute path, as in file:///var/lib/redrive/archive")
		}
		// A file is written beside its place, since a rename cannot cross file systems.
		query := u.Query()
		query.Set("no_tmp_dir", "true")
		query.Set("metadata", "skip")
		u.RawQuery = query.Encode()
	}
	return &Bucket{u.String()}, nil
}

// Put returns nil only once the file is durable.
func (b *Bucket) Put(ctx context.Context, name string, content []byte) error {
	bucket, err := blob.OpenBucket(ctx, b.url)
	if err != nil {
		return err
	}
	defer bucket.Close()
	// Cancelling before the writer is closed leaves no partial file.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var local *os.File
	w, err := bucket.NewWriter(ctx, name, &blob.WriterOptions{ContentType: "application/gzip", BeforeWrite: func(as func(any) bool) error {
		if as(&local) {
			return local.Chmod(0o600)
		}
		return nil
	}})
	if err != nil {
		return err
	}
	// The driver for folders leaves its files to the page cache.
	if _, err = w.Write(content); err == nil && local != nil {
		err = local.Sync()
	}
	if err != nil {
		cancel()
	}
	if err := errors.Join(err, w.Close()); err != nil || local == nil {
		return err
	}
	return syncFolder(filepath.Dir(local.Name()))
}

func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(path) //nolint:gosec // The operator chooses the path.
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
