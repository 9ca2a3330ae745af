package letter

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"sync"
)

// Identity tells one source record from every other, so that reading it again changes nothing.
// How it is computed is part of the stored format.
type Identity [16]byte

// KafkaIdentity covers time and content too, since a recreated topic uses its offsets again.
func KafkaIdentity(source Place, timestamp Instant, r Record) Identity {
	return fields(make([]byte, 0, scratchBytes)).text("kafka").place(source).number(int64(timestamp)).record(r).sum()
}

// MessageIdentity is for brokers that give each message an id. It covers the content too, since a
// message can keep its id when it is moved.
func MessageIdentity(source Place, messageID string, r Record) Identity {
	return fields(nil).text("message").place(source).text(messageID).record(r).sum()
}

// PushIdentity follows from the idempotency key. Without one, every push is new.
func PushIdentity(idempotencyKey string) Identity {
	if idempotencyKey == "" {
		idempotencyKey = rand.Text()
	}
	return fields(make([]byte, 0, scratchBytes)).text("push").text(idempotencyKey).sum()
}

// LandingIdentity names the record that a replay wrote, so that its letter can be found from it.
func LandingIdentity(landed Place) Identity {
	return fields(make([]byte, 0, scratchBytes)).text("landing").place(landed).sum()
}

// MessageDigest is the same for one message wherever it was read, and whatever headers it has gained or lost.
func (l *Letter) MessageDigest() Identity {
	return fields(nil).text("content").place(InTopic(l.Origin.Endpoint, l.Origin.Topic)).bytes(l.Record.Key).bytes(l.Record.Value).sum()
}

// unknownIdentity stands in for one that was lost with a letter's content.
func unknownIdentity(mark uint64) Identity {
	return fields(nil).text("unknown").bytes(binary.BigEndian.AppendUint64(nil, mark)).sum()
}

func digestKey(key []byte) string {
	if key == nil {
		return ""
	}
	sum := sha256.Sum256(key)
	return hex.EncodeToString(sum[:8])
}

// fields has each one's length before it, so that no two inputs give the same bytes.
type fields []byte

const scratchBytes = 256

func (f fields) number(n int64) fields { return binary.AppendVarint(f, n) }

func (f fields) text(s string) fields { return append(f.number(int64(len(s))), s...) }

func (f fields) bytes(b []byte) fields {
	if b == nil {
		return f.number(-1)
	}
	return f.text(AsText(b))
}

func (f fields) place(p Place) fields {
	return f.text(p.Endpoint).text(p.Topic).number(int64(p.Partition)).number(p.Offset)
}

var (
	castagnoli    = crc32.MakeTable(crc32.Castagnoli)
	recordScratch = sync.Pool{New: func() any { return new(fields) }}
)

// record takes two checksums, at a fraction of a digest's cost. Their 64 bits only have to tell apart
// two records with one place and time or id, which no sender can bring about.
func (f fields) record(r Record) fields {
	scratch, _ := recordScratch.Get().(*fields)
	defer recordScratch.Put(scratch)
	var first, second uint32
	check := func(b []byte) {
		first, second = crc32.Update(first, castagnoli, b), crc32.Update(second, crc32.IEEETable, b)
	}
	short := (*scratch)[:0]
	add := func(part []byte) {
		if len(part) > scratchBytes {
			short = short.number(int64(len(part)))
			check(part)
		} else {
			short = short.bytes(part)
		}
	}
	add(r.Key)
	add(r.Value)
	for _, h := range r.Headers {
		short = short.text(h.Name)
		add(h.Value)
	}
	check(short)
	*scratch = short
	return f.number(int64(first)).number(int64(second))
}

func (f fields) sum() Identity {
	sum := sha256.Sum256(f)
	return Identity(sum[:])
}
