package queue

import (
	"context"

	"github.com/redrive/redrive/internal/letter"
)

// Surveyor reports on the sources of one endpoint.
type Surveyor interface {
	// Survey compares the sources with the store's positions.
	Survey(ctx context.Context, positions map[string]letter.Position) ([]SourceStatus, error)
}

// SourceStatus is how one dead-letter topic stands.
type SourceStatus struct {
	Topic      string `json:"topic"`
	Partitions int    `json:"partitions"`
	// Lag counts the offsets that are still to be read.
	Lag int64 `json:"lag"`
	// Expired counts the offsets that the broker deleted before they were read.
	Expired   int64          `json:"expired,omitempty"`
	ExpiredAt letter.Instant `json:"expiredAt,omitempty"`
	// Read and Ends have the next offset to read and to be written in each partition, where there are offsets.
	Read []int64 `json:"-"`
	Ends []int64 `json:"-"`
	// Problem says why the topic is not being read, or why its lag is not known.
	Problem string `json:"problem,omitempty"`
	// Denied means that the problem is a missing permission to read it.
	Denied bool `json:"-"`
}

// Ledger is the store, as a subscriber sees it.
type Ledger interface {
	// Identify returns the store's id, and an era that changes when it may have lost recent writes.
	Identify(ctx context.Context) (id, era string, err error)
	Positions(ctx context.Context) (map[string]letter.Position, error)
	SavePositions(ctx context.Context, positions map[string]letter.Position) error
}
