package queue

import (
	"context"
	"errors"
	"time"

	"github.com/redrive/redrive/internal/letter"
)

var (
	// ErrForbidden means that Redrive must never send to the destination.
	ErrForbidden = errors.New("the destination is not allowed")
	// ErrNeedsForce means that sending could do harm, and that the request did not say to go ahead.
	ErrNeedsForce = errors.New("the replay needs force")
	// ErrTooLarge means that the destination takes no record of the size.
	ErrTooLarge = errors.New("the record, with its headers, is too large")
	// ErrOutage means that a send failed through no fault of the record, and that the next would too.
	ErrOutage = errors.New("the destination is down")
	// ErrUntried means that a record was certainly not sent, because of those before it.
	ErrUntried = errors.New("the letter was not tried, because of those before it")
)

// Outage marks an error as an ErrOutage, and keeps its text.
func Outage(err error) error { return outage{err} }

type outage struct{ error }

func (o outage) Unwrap() []error { return []error{o.error, ErrOutage} }

// Target sends records to the topics of one endpoint.
type Target interface {
	// Permits returns an ErrForbidden for a topic that must not be sent to. It does no I/O.
	Permits(topic string) error
	// Patience is how long a send may take.
	Patience() time.Duration
	// Send returns a receipt for each record, by the time that ctx ends. A receipt without an error
	// means that the record is safe with the broker; with one, it may or may not be there.
	// Records for one partition arrive in order. A missing topic is not created.
	Send(ctx context.Context, records []Outgoing) []Receipt
}

// Inspector is a Target that can tell what a send would meet.
type Inspector interface {
	// Inspect returns the error that a send to the topic would.
	Inspect(ctx context.Context, topic string) (TopicFacts, error)
	// Readers lists the consumer groups of each topic. With an error, it may have some of them.
	Readers(ctx context.Context) (map[string][]string, error)
}

// TopicFacts are what a send must know about a topic.
type TopicFacts struct {
	Partitions int32
	// Risk is why only force allows the topic.
	Risk error
}

// Outgoing is a record and where it should go.
type Outgoing struct {
	Record letter.Record
	// Letter is the one that is being replayed.
	Letter *letter.Letter
	Topic  string
	// Partition is used if the topic has it. Otherwise Partitioner places the key.
	Partition   int32
	Partitioner Partitioner
	// Force allows a compacted topic.
	Force bool
}

// Partitioner names a way to turn a key into a partition.
type Partitioner string

// The partitioners. The empty one is Murmur2.
const (
	Murmur2 Partitioner = "murmur2"
	FNV1a   Partitioner = "fnv1a"
	CRC32   Partitioner = "crc32"
)

// Receipt says where a record landed, or why it did not.
type Receipt struct {
	Partition int32
	Offset    int64
	// Note says what of Redrive's own the target had no room for.
	Note string
	Err  error
}
