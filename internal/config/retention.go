package config

import (
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/redrive/redrive/internal/archive"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/retention"
)

// Retention purges letters so long after they were replayed or dropped. What is not set is kept for good.
type Retention struct {
	Replayed time.Duration `yaml:"replayed"`
	Dropped  time.Duration `yaml:"dropped"`
	// Archive is the gocloud.dev URL of a bucket that gets each letter first, or "none".
	Archive string `yaml:"archive"`
}

// BuildRetention returns how long each state is kept, and the archive if there is one.
func BuildRetention(r Retention) (map[letter.State]time.Duration, retention.Archive, error) {
	keep := map[letter.State]time.Duration{letter.Replayed: r.Replayed, letter.Dropped: r.Dropped}
	maps.DeleteFunc(keep, func(_ letter.State, length time.Duration) bool { return length == 0 })
	switch {
	case r.Replayed < 0 || r.Dropped < 0:
		return nil, nil, errors.New("retention: a time cannot be negative")
	case r.Archive == "" && len(keep) > 0:
		return nil, nil, errors.New(`retention: name a bucket in "archive", or write archive: none to delete letters with no copy`)
	case r.Archive == "" || r.Archive == "none":
		return keep, nil, nil
	}
	bucket, err := archive.New(r.Archive)
	if err != nil {
		return nil, nil, fmt.Errorf("retention: archive: %w", err)
	}
	return keep, bucket, nil
}
