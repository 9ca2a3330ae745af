// Package letter holds the dead letter and every rule about it: its states, its identity, the
// indexes that it is in and the selections that it matches. It does no I/O.
//
// The cbor tags are the stored format, and the json tags that of an export. Neither a number nor a name
// is ever reused or given another meaning.
package letter

import (
	"cmp"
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

// ParseInstant reads RFC 3339. Its error does not quote the text.
func ParseInstant(text string) (Instant, error) {
	parsed, err := time.Parse(time.RFC3339, text)
	if year := parsed.UTC().Year(); err != nil || year < 0 || year > 9999 {
		return 0, errors.New("expected a time with a zone, such as 2027-01-02T07:00:00Z")
	}
	return At(parsed), nil
}

// Add returns a later instant.
func (i Instant) Add(d time.Duration) Instant { return i + Instant(d.Milliseconds()) }

// Letter is a message that failed, and what has happened to it since.
type Letter struct {
	ID        ID      `json:"id"`
	CreatedAt Instant `json:"createdAt"`
	// Version differs after each stored change. A store refuses a change that was made to another version.
	Version int64 `json:"-"`

	Status
	// Content is nil when only the status was loaded.
	*Content
}

// IDs lists the ids of some letters.
func IDs(letters []*Letter) []ID {
	ids := make([]ID, len(letters))
	for i, l := range letters {
		ids[i] = l.ID
	}
	return ids
}

// Status is the small part of a letter: enough to index it, select it and change its state.
type Status struct {
	State              State   `cbor:"1,keyasint" json:"state"`
	Source             Place   `cbor:"2,keyasint" json:"source"`
	Origin             Origin  `cbor:"3,keyasint" json:"origin"`
	FailedAt           Instant `cbor:"4,keyasint" json:"failedAt"`
	Group              string  `cbor:"5,keyasint" json:"group"`
	FingerprintVersion int     `cbor:"6,keyasint" json:"fingerprintVersion"`
	// KeyDigest stands for the key in indexes. It is empty for a null key.
	KeyDigest string `cbor:"7,keyasint,omitempty" json:"-"`
	// Mark tells this letter from another that gets the same id after a backup is restored.
	Mark uint64 `cbor:"8,keyasint" json:"mark"`
	// ReplayNumber is the number that the next replay carries, or the one under way.
	ReplayNumber int `cbor:"9,keyasint" json:"replayNumber"`
	// Replays counts the replays that arrived.
	Replays   int     `cbor:"10,keyasint,omitempty" json:"replays,omitzero"`
	Link      *Link   `cbor:"11,keyasint,omitempty" json:"link,omitzero"`
	Lease     *Lease  `cbor:"12,keyasint,omitempty" json:"lease,omitzero"`
	ChangedAt Instant `cbor:"13,keyasint,omitempty" json:"changedAt,omitzero"`
	// Events is what happened after the letter was stored. History adds the first failure.
	Events []Event `cbor:"14,keyasint,omitempty" json:"events,omitzero"`
	// Size is that of the content, so that a batch can be bounded before it is loaded.
	Size int `cbor:"15,keyasint" json:"-"`
	// UUID is the name that the letter's reporter knows it by, if any.
	UUID string `cbor:"16,keyasint,omitempty" json:"uuid,omitzero"`
	// Altered means that the framework is known to have put other bytes in place of the message's.
	Altered bool `cbor:"17,keyasint,omitempty" json:"altered,omitzero"`
	// ImportedCreatedAt is when another store first had the letter, if it came from one.
	ImportedCreatedAt Instant `cbor:"18,keyasint,omitempty" json:"-"`
	// Remains are the identities of a purged letter.
	Remains []Identity `cbor:"19,keyasint,omitempty" json:"remains,omitzero"`
}

// Content is the large part of a letter. It changes only by gaining an edit or a failure, or by a repeated report.
type Content struct {
	Identity Identity `json:"identity"`
	Record   Record   `json:",embed"` //nolint:staticcheck // An option of JSON v2, which exports use.
	// Edits are what replays sent in place of the record.
	Edits []Record `json:"edits,omitzero"`
	// Failures are the ways in which the message failed, oldest first. There is at least one.
	Failures []Failure `json:"failures"`
	// Format names the framework that wrote the dead letter, where one was recognised.
	Format string `json:"format,omitzero"`
	// Problem says what could not be understood. The record is whole regardless.
	Problem  string `json:"problem,omitzero"`
	PushedBy string `json:"pushedBy,omitzero"`
	// Envelope is the text that the record was taken out of, where it came in one.
	Envelope []byte `json:"envelope,omitzero"`
	// Damaged means that the stored content could not be read, and that this one only stands in for it.
	Damaged bool `json:"damaged,omitzero"`
}

// Failure is what a consumer reported about a message.
type Failure struct {
	Type    string `json:"type,omitzero"`
	Message string `json:"message,omitzero"`
	Stack   string `json:"stack,omitzero"`
}

func (f Failure) size() int { return len(f.Type) + len(f.Message) + len(f.Stack) }

// Link ties a letter to the one whose replay led to it.
type Link struct {
	ID           ID  `cbor:"1,keyasint" json:"id"`
	ReplayNumber int `cbor:"2,keyasint" json:"replayNumber"`
	// Attempts is inherited from that letter, so that a loop through several letters still ends.
	Attempts int `cbor:"3,keyasint" json:"attempts"`
	// Group and Job are those that the replay counts against.
	Group string `cbor:"4,keyasint,omitempty" json:"group,omitzero"`
	Job   Job    `cbor:"5,keyasint,omitzero" json:"job,omitzero"`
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
	l := &Letter{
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
			Altered:            a.Altered,
		},
		Content: &Content{
			Identity: a.Identity,
			Record:   a.Record,
			Failures: []Failure{a.Failure},
			Format:   a.Format,
			Problem:  a.Problem,
			PushedBy: a.PushedBy,
			Envelope: a.Envelope,
		},
	}
	l.Size = l.size()
	return l
}

func (c *Content) size() int {
	size := c.Record.Size() + len(c.Envelope)
	for _, edit := range c.Edits {
		size += edit.Size()
	}
	for _, failure := range c.Failures {
		size += failure.size()
	}
	return size
}

// Failure returns the newest failure, which is the one that the letter is grouped by.
func (c *Content) Failure() Failure { return c.Failures[len(c.Failures)-1] }

// FirstStoredAt is CreatedAt, unless the letter was imported.
func (l *Letter) FirstStoredAt() Instant { return cmp.Or(l.ImportedCreatedAt, l.CreatedAt) }

// UpdatedAt is when the letter last changed.
func (l *Letter) UpdatedAt() Instant { return max(l.FirstStoredAt(), l.ChangedAt) }

// Attempts counts the replays of this letter and of those that led to it.
func (s *Status) Attempts() int {
	if s.Link == nil {
		return s.Replays
	}
	return s.Link.Attempts + s.Replays
}
