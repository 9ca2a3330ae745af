// Package drivers links every store, queue and archive. The Lambda functions do not, so that they stay small.
package drivers

import (
	"log/slog"
	"maps"

	// These are the kinds of archive.
	_ "gocloud.dev/blob/fileblob"
	_ "gocloud.dev/blob/gcsblob"
	_ "gocloud.dev/blob/s3blob"

	"github.com/redrive/redrive/internal/app"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/queue/cloud/aws"
	"github.com/redrive/redrive/internal/queue/cloud/google"
	"github.com/redrive/redrive/internal/queue/cloud/rabbit"
	"github.com/redrive/redrive/internal/store/sqlite"
)

// All returns options that offer them all.
func All(log *slog.Logger) app.Options {
	o := app.Options{Log: log, Targets: map[string]queue.Target{}, OpenSQLite: sqlite.Open, Openers: maps.Clone(aws.Openers)}
	maps.Copy(o.Openers, rabbit.Openers)
	maps.Copy(o.Openers, google.Openers)
	return o
}
