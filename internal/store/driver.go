package store

import (
	"context"
	"math/rand/v2"
)

// Driver is what a database must do for a Repository. It knows bytes and no rules.
//
// A store is divided into shards, and each call touches one. Within a shard, a letter is a row
// with a sequence number. Every write is atomic and returns only once it is on disk, and on every connected replica,
// even if it found nothing to do; after an error it may or may not have happened.
type Driver interface {
	// Inspect returns the store's description, after saving fresh as such if there is none.
	// Run changes whenever the database may have gone back in time, as after a restart.
	// The error wraps ErrUnusable when waiting would not help.
	Inspect(ctx context.Context, fresh []byte) (description []byte, run string, err error)
	// Room returns how many bytes new letters may take, with a reserve kept for other changes.
	Room(ctx context.Context, shard int) (int64, error)

	// Insert adds all of the rows or, if any identity is taken, none.
	Insert(ctx context.Context, shard int, in *Insertion) (Inserted, error)
	// Swap replaces all of the rows or, if any has changed, none, and then returns those.
	// It may use the reserve.
	Swap(ctx context.Context, shard int, swap *Swap) (changed []int64, err error)
	// ApplyIf makes the changes only if a value is still as expected, which is nil for none. It may use the reserve.
	ApplyIf(ctx context.Context, shard int, table Table, key string, expected []byte, effects *Effects) (applied bool, err error)

	// Rows returns a row for each sequence number, with a nil Head where there is none.
	Rows(ctx context.Context, shard int, seqs []int64, part Part) ([]Row, error)
	// SmallBodies returns the body of each row, or nil where that has more than SmallBody bytes.
	SmallBodies(ctx context.Context, shard int, seqs []int64) ([][]byte, error)
	// Scan returns, from one moment and in any order, at least the first Limit sequence numbers
	// that each term has in the range. It may return others as well.
	Scan(ctx context.Context, shard int, r Range) ([]int64, error)
	// Get returns a value for each key, nil where there is none.
	Get(ctx context.Context, shard int, table Table, keys []string) ([][]byte, error)
	// Confirm is Get, but returns only once what it has read is as safe as a write.
	Confirm(ctx context.Context, shard int, table Table, keys []string) ([][]byte, error)
	// All returns a whole table.
	All(ctx context.Context, shard int, table Table) (map[string]string, error)

	// EachRow visits the sequence number of every row, some at a time and in any order.
	EachRow(ctx context.Context, shard int, visit func(seqs []int64) error) error
	// EachEntry does that for the keys and values of a table, which come in pairs.
	EachEntry(ctx context.Context, shard int, table Table, visit func(pairs []string) error) error
	// EachPosting does that for every entry of every index. A term whose state is zero counts for any state.
	EachPosting(ctx context.Context, shard int, visit func([]Posting) error) error

	Close() error
}

// MaxWrite is the most rows that a driver is given to write at once.
const MaxWrite = 4096

// SmallBody is the size up to which bodies can be read in bulk without knowing their sizes.
const SmallBody = 8 << 10

// Part says how much of a letter to load.
type Part int

// The parts of a letter.
const (
	StatusOnly Part = iota
	Whole
)

// Row is a stored letter.
type Row struct {
	Seq       int64
	CreatedAt int64
	Version   int64
	Head      []byte
	Body      []byte
}

// newVersion draws 32 bits by lot. With a count, a database that lost a write in a failover or a restore
// would give the next one the same version, and then take a change that was meant for the lost one.
func newVersion() int64 { return int64(rand.Uint32()) } //nolint:gosec // It must differ, not be secret.

// Term names an index.
type Term [10]byte

// Subject is the part that the indexes of one value share, whatever their states.
func (t *Term) Subject() []byte { return t[:len(t)-1] }

// State is the rest.
func (t *Term) State() byte { return t[len(t)-1] }

// Posting puts rows in an index, or takes them out.
type Posting struct {
	Term Term
	Seqs []int64
	// Sparse is true of every posting of an index whose rows are seldom neighbours.
	Sparse bool
}

// Insertion is a batch of new rows. They get the next sequence numbers, in order.
type Insertion struct {
	// At is the stored time, unless an earlier row has a later one: time never runs backwards in a shard.
	At int64
	// Version is what all of the rows get.
	Version    int64
	Identities []string
	Heads      [][]byte
	Bodies     [][]byte
	// Wanted, if not nil, are ascending sequence numbers, which the rows get if no row has one as high.
	Wanted []int64
	// Postings and Aliases count rows from zero. Postings are in ascending order.
	Postings []Posting
	// Aliases are further identities, which are written whether or not they are taken.
	Aliases map[string]int64
	Effects
}

// Seq returns the sequence number of a row, given that of the first.
func (in *Insertion) Seq(first, row int64) int64 {
	if in.Wanted != nil && in.Wanted[0] == first {
		return in.Wanted[row]
	}
	return first + row
}

// Inserted is the result of an insertion.
type Inserted struct {
	// Taken, when not nil, says that nothing was written. It holds the row that has each identity, or zero.
	Taken    []int64
	FirstSeq int64
	At       int64
}

// Swap is a batch of changed rows.
type Swap struct {
	// Rows carry the time and version that must still be stored. A nil Body keeps the stored one.
	Rows []Row
	// Version is what they all get.
	Version int64
	Add     []Posting
	Remove  []Posting
	Effects
}

// Range is part of some indexes, from just beyond a sequence number.
type Range struct {
	Terms     []Term
	Beyond    int64
	Ascending bool
	Limit     int
}

// Table is a map from keys to values within a shard.
type Table string

// Sequence holds the highest sequence number under LastKey, and the time of its row.
const Sequence Table = "sequence"

// Identities maps each identity to a sequence number, in decimal. Insert fills it.
const Identities Table = "identities"
