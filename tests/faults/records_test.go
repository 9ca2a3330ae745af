//go:build real

package faults_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/tests/workload"
)

// The topics in which records fail.
const (
	// Jobs replay these, and the consumer takes them.
	orders = "orders"
	// A rule replays these, and the consumer fails on them every time.
	doomed = "doomed"
	// Single replays and drops race for these.
	raced = "raced"
	// These can never go: their topic is not there, takes nothing so large, or cannot be read from their headers.
	missing, small, unreadable = "missing", "small", "unreadable"
)

const (
	partitions   = 6
	keys         = 17 * partitions
	numberHeader = "n"
)

type outcome int

const (
	unknown outcome = iota
	acknowledged
	aborted
)

// numbered is one record, and what has become of it.
type numbered struct {
	origin     string
	outcome    outcome
	deliveries []delivery
}

type delivery struct {
	replayID string
	offset   int64
	// at is when Redrive sent it.
	at      time.Time
	isExact bool
	// epoch rises with each leader of its partition.
	epoch int32
}

// message is the nth record as its consumer first saw it. Some have what other tools lose.
func message(n int, origin string) *kgo.Record {
	random := rand.New(rand.NewPCG(*seed, uint64(n)))
	r := &kgo.Record{
		Key: fmt.Appendf(nil, "key-%d", n%keys), Value: fmt.Appendf(nil, `{"n":%d,"amount":%d.10,"note":"%x"}`, n, random.Uint64(), random.Uint64()),
		Partition: int32(n % partitions), Headers: []kgo.RecordHeader{{Key: numberHeader, Value: strconv.AppendInt(nil, int64(n), 10)}},
	}
	switch random.IntN(20) {
	case 0:
		r.Value = nil
	case 1:
		r.Value = []byte{}
	case 2:
		r.Value = fmt.Appendf(nil, "\x00\xff%x", random.Uint64())
	case 3:
		r.Headers = append(r.Headers, kgo.RecordHeader{Key: "a", Value: []byte{0xff}}, kgo.RecordHeader{Key: "null"}, kgo.RecordHeader{Key: "a", Value: []byte{}})
	}
	if origin == small {
		r.Value = bytes.Repeat([]byte{byte(n)}, 500_000)
	}
	return r
}

// deadLetter adds what Spring would to a record that failed at an offset.
func (w *world) deadLetter(r *kgo.Record, origin string, offset int) *kgo.Record {
	f := workload.Failure{Topic: w.prefix + origin, Partition: r.Partition, Offset: int64(offset), Group: "billing", Cause: "shop.Failure"}
	if origin == unreadable {
		f.Topic = "\xff"
	}
	f.Stack = fmt.Sprintf("shop.Failure: order %d\n%s", offset, strings.Repeat("\tat shop.Billing.charge(Billing.java:17)\n", 8))
	return &kgo.Record{Topic: w.dlt, Partition: r.Partition, Key: r.Key, Value: r.Value, Headers: append(slices.Clone(r.Headers), f.Headers()...)}
}

func sameBytes(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

// startsWith reports whether a record has the key and value of another, and its headers first.
func startsWith(got, want *kgo.Record) bool {
	return sameBytes(got.Key, want.Key) && sameBytes(got.Value, want.Value) && len(got.Headers) >= len(want.Headers) &&
		slices.EqualFunc(got.Headers[:len(want.Headers)], want.Headers, func(a, b kgo.RecordHeader) bool { return a.Key == b.Key && sameBytes(a.Value, b.Value) })
}

// numberOf returns -1 for a record that has none.
func numberOf(r *kgo.Record) int {
	if len(r.Headers) > 0 && r.Headers[0].Key == numberHeader {
		if n, err := strconv.Atoi(string(r.Headers[0].Value)); err == nil {
			return n
		}
	}
	return -1
}

// ledger is what the test knows of its records, without asking Redrive.
type ledger struct {
	mu        sync.Mutex
	records   []numbered
	strangers int
}

func (l *ledger) next(origin string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.records = append(l.records, numbered{origin: origin})
	return len(l.records) - 1
}

func (l *ledger) settle(n int, o outcome) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.records[n].outcome = o
}

func (l *ledger) get(n int) numbered {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.records[n]
}

func (l *ledger) receive(r *kgo.Record, prefix string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	n := numberOf(r)
	if n < 0 || n >= len(l.records) {
		l.strangers++
		return
	}
	known := &l.records[n]
	want, last := message(n, known.origin), r.Headers[len(r.Headers)-1]
	isExact := startsWith(r, want) && len(r.Headers) == len(want.Headers)+1 && last.Key == "redrive-id" && r.Partition == want.Partition && r.Topic == prefix+known.origin
	known.deliveries = append(known.deliveries, delivery{string(last.Value), r.Offset, r.Timestamp, isExact, r.LeaderEpoch})
}
