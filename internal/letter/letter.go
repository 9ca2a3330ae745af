// Package letter holds the dead letter and every rule about it: its states, its identity, the
// indexes that it is in and the selections that it matches. It does no I/O.
//
// The cbor tags are the stored format. A number is never reused or given another meaning.
package letter

import (
	"errors"
	"math/rand/v2"
	"time"
)

// ErrNotFound means that no letter has the id.
var ErrNotFound = errors.New("no such letter")

// ID names a letter within one store. It stays below 2^53, so that JSON carries it exactly.
type ID int64

// Instant is a time in Unix milliseconds, the precision of a Kafka timestamp.
type Instant int64

// At converts a time to an Instant.
func At(t time.Time) Instant { return Instant(t.UnixMilli()) }

// Time returns the instant in UTC.
func (i Instant) Time() time.Time { return time.UnixMilli(int64(i)).UTC() }

// Letter is a message that failed, and what has happened to it since.
type Letter struct {
	ID        ID
	CreatedAt Instant
	// Version counts stored changes. A store refuses a change that was made to an older version.
	Version int64

	Status
	// Content is nil when only the status was loaded.
	*Content
}

// Status is the small part of a letter: enough to index it, select it and change its state.
type Status struct {
	State              State   `cbor:"1,keyasint"`
	Source             Place   `cbor:"2,keyasint"`
	Origin             Origin  `cbor:"3,keyasint"`
	FailedAt           Instant `cbor:"4,keyasint"`
	Group              string  `cbor:"5,keyasint"`
	FingerprintVersion int     `cbor:"6,keyasint"`
	// KeyDigest stands for the key in indexes. It is empty for a null key.
	KeyDigest string `cbor:"7,keyasint,omitempty"`
	// Mark tells this letter from another that gets the same id after a backup is restored.
	Mark uint64 `cbor:"8,keyasint"`
	// ReplayNumber is the number that the next replay carries, or the one under way.
	ReplayNumber int `cbor:"9,keyasint"`
	// Replays counts the replays that arrived.
	Replays   int     `cbor:"10,keyasint,omitempty"`
	Link      *Link   `cbor:"11,keyasint,omitempty"`
	Lease     *Lease  `cbor:"12,keyasint,omitempty"`
	ChangedAt Instant `cbor:"13,keyasint,omitempty"`
	// Events is what happened after the letter was stored. History adds the first failure.
	Events []Event `cbor:"14,keyasint,omitempty"`
	// Size is that of the content, so that a batch can be bounded before it is loaded.
	Size int `cbor:"15,keyasint"`
	// UUID is the name that the letter's reporter knows it by, if any.
	UUID string `cbor:"16,keyasint,omitempty"`
}

// Content is the large part of a letter. It changes only by gaining an edit or a failure.
type Content struct {
	Identity Identity
	Record   Record
	// Edits are the values that replays sent in place of the record's.
	Edits [][]byte
	// Failures are the ways in which the message failed, oldest first. There is at least one.
	Failures []Failure
	// Format names the framework that wrote the dead letter, where one was recognised.
	Format string
	// Problem says what could not be understood. The record is whole regardless.
	Problem  string
	PushedBy string
	// Envelope is the text that the record was taken out of, where it came in one.
	Envelope []byte
	// Altered means that the framework is known to have put other bytes in place of the message's.
	Altered bool
	// Damaged means that the stored content could not be read, and that this one only stands in for it.
	Damaged bool
}

// Failure is what a consumer reported about a message.
type Failure struct {
	Type    string
	Message string
	Stack   string
}

func (f Failure) size() int { return len(f.Type) + len(f.Message) + len(f.Stack) }

// Link ties a letter to the one whose replay led to it.
type Link struct {
	ID           ID  `cbor:"1,keyasint"`
	ReplayNumber int `cbor:"2,keyasint"`
	// Attempts is inherited from that letter, so that a loop through several letters still ends.
	Attempts int `cbor:"3,keyasint"`
}

// Arrival is a dead letter that has been read but not yet stored.
type Arrival struct {
	Identity Identity
	Record   Record
	Source   Place
	Origin   Origin
	Failure  Failure
	FailedAt Instant
	Format   string
	Problem  string
	PushedBy string
	Envelope []byte
	UUID     string
	Altered  bool

	Group              string
	FingerprintVersion int
}

// New makes an open letter. The store gives it its id and its time.
func New(a *Arrival) *Letter {
	return &Letter{
		Status: Status{
			State:              Open,
			Source:             a.Source,
			Origin:             a.Origin,
			FailedAt:           a.FailedAt,
			Group:              a.Group,
			FingerprintVersion: a.FingerprintVersion,
			KeyDigest:          digestKey(a.Record.Key),
			Mark:               rand.Uint64(), //nolint:gosec // It must differ, not be secret.
			ReplayNumber:       1,
			Size:               a.Record.Size() + a.Failure.size() + len(a.Envelope),
		},
		Content: &Content{
			Identity: a.Identity,
			Record:   a.Record,
			Failures: []Failure{a.Failure},
			Format:   a.Format,
			Problem:  a.Problem,
			PushedBy: a.PushedBy,
			Envelope: a.Envelope,
			Altered:  a.Altered,
		},
	}
}

// Failure returns the newest failure, which is the one that the letter is grouped by.
func (c *Content) Failure() Failure { return c.Failures[len(c.Failures)-1] }

// UpdatedAt is when the letter last changed.
func (l *Letter) UpdatedAt() Instant { return max(l.CreatedAt, l.ChangedAt) }

// Attempts counts the replays of this letter and of those that led to it.
func (s *Status) Attempts() int {
	if s.Link == nil {
		return s.Replays
	}
	return s.Link.Attempts + s.Replays
}
