// Package store keeps letters. Repository does everything that is the same for every database:
// encoding, sharding, sharing writes, paging and counting. A Driver does the rest.
package store

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redrive/redrive/internal/letter"
)

// FormatVersion is the version of the stored format that this code writes, and the one that it reads.
const FormatVersion = 3

// MaxShards bounds the number of shards.
const MaxShards = 256

var (
	// ErrUnavailable means that the database failed or did not answer. A write may still have happened.
	ErrUnavailable = errors.New("the store is unavailable")
	// ErrUnusable means that the database must not be used until someone changes it.
	ErrUnusable = errors.New("the store cannot be used")
	// ErrFull means that there is no room for new letters.
	ErrFull = errors.New("the store is nearly full")
	// ErrCorrupt means that stored bytes could not be decoded.
	ErrCorrupt = errors.New("stored data is damaged")
)

// Repository is safe for concurrent use, also by several processes on one database.
// It connects on first use, and keeps nothing in memory that it cannot read again.
type Repository struct {
	driver    Driver
	newShards int
	opened    atomic.Pointer[layout]
	// refusalNotedAt is in Unix seconds.
	refusalNotedAt atomic.Int64
}

// New returns a repository. The number of shards applies only if the store does not exist yet.
func New(driver Driver, shards int) *Repository {
	return &Repository{driver: driver, newShards: shards}
}

// Close closes the driver.
func (r *Repository) Close() error { return r.driver.Close() }

// description is the one value from which any version of Redrive can tell what it has opened.
type description struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	Shards int    `json:"shards"`
	// Nonce differs when the description had to be written again.
	Nonce     string         `json:"nonce"`
	CreatedAt letter.Instant `json:"createdAt"`
}

// Identify creates the store if it is new, and verifies that it is safe to use. After ErrUnusable
// every call fails, until the cause is gone.
//
// The id stays the same for the life of the store, and across a restore. The era changes when the
// store may have lost recent writes: it restarted, failed over or was emptied.
func (r *Repository) Identify(ctx context.Context) (id, era string, err error) {
	lay, era, err := r.inspect(ctx)
	if errors.Is(err, ErrUnusable) {
		r.opened.Store(nil)
	}
	if err != nil {
		return "", "", err
	}
	return lay.id, era, nil
}

// CreatedAt returns when the store was made.
func (r *Repository) CreatedAt(ctx context.Context) (letter.Instant, error) {
	lay, err := r.layout(ctx)
	if err != nil {
		return 0, err
	}
	return lay.createdAt, nil
}

func (r *Repository) inspect(ctx context.Context) (lay *layout, era string, err error) {
	lay = r.opened.Load()
	fresh := description{Format: FormatVersion, ID: strings.ToLower(rand.Text()[:12]), Shards: r.newShards, Nonce: rand.Text(), CreatedAt: letter.At(time.Now())}
	if lay != nil {
		fresh.ID, fresh.Shards = lay.id, len(lay.shards)
	}
	encoded, err := json.Marshal(fresh)
	if err != nil {
		return nil, "", fmt.Errorf("describe the store: %w", err)
	}
	encoded, run, err := r.driver.Inspect(ctx, encoded)
	if err != nil {
		return nil, "", driverError("open", err)
	}
	var stored description
	err = json.Unmarshal(encoded, &stored)
	if stored.Format > FormatVersion {
		return nil, "", fmt.Errorf("%w: its format is version %d, and this Redrive reads up to %d; upgrade Redrive",
			ErrUnusable, stored.Format, FormatVersion)
	}
	if err == nil && stored.Format < FormatVersion {
		return nil, "", fmt.Errorf("%w: its format is version %d, from before the first release; start with an empty store",
			ErrUnusable, stored.Format)
	}
	if err != nil || stored.Shards < 1 || stored.Shards > MaxShards {
		return nil, "", fmt.Errorf("%w: its description is damaged", ErrUnusable)
	}
	if lay == nil || lay.id != stored.ID {
		lay = newLayout(r.driver, stored)
		r.opened.Store(lay)
	}
	return lay, stored.Nonce + run, nil
}

func (r *Repository) layout(ctx context.Context) (*layout, error) {
	if lay := r.opened.Load(); lay != nil {
		return lay, nil
	}
	lay, _, err := r.inspect(ctx)
	return lay, err
}

func driverError(step string, err error) error {
	if err == nil || errors.Is(err, ErrUnusable) || errors.Is(err, ErrFull) || errors.Is(err, ErrCorrupt) {
		return err
	}
	return fmt.Errorf("%w: %s: %w", ErrUnavailable, step, err)
}
