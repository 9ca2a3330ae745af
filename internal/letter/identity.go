package letter

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
)

// Identity tells one source record from every other, so that reading it again changes nothing.
// How it is computed is part of the stored format.
type Identity [16]byte

// KafkaIdentity covers time and content too, since a recreated topic uses its offsets again.
func KafkaIdentity(source Place, timestamp Instant, r Record) Identity {
	h := newHasher("kafka")
	h.place(source)
	h.number(int64(timestamp))
	h.record(r)
	return h.sum()
}

// MessageIdentity is for brokers that give each message an id. It covers the content too, since a
// message can keep its id when it is moved.
func MessageIdentity(source Place, messageID string, r Record) Identity {
	h := newHasher("message")
	h.place(source)
	h.text(messageID)
	h.record(r)
	return h.sum()
}

// PushIdentity follows from the idempotency key. Without one, every push is new.
func PushIdentity(idempotencyKey string) Identity {
	if idempotencyKey == "" {
		idempotencyKey = rand.Text()
	}
	h := newHasher("push")
	h.text(idempotencyKey)
	return h.sum()
}

// LandingIdentity names the record that a replay wrote, so that its letter can be found from it.
func LandingIdentity(landed Place) Identity {
	h := newHasher("landing")
	h.place(landed)
	return h.sum()
}

// MessageDigest is the same for one message wherever it was read, and whatever headers it has gained or lost.
func (l *Letter) MessageDigest() Identity {
	h := newHasher("content")
	h.place(InTopic(l.Origin.Endpoint, l.Origin.Topic))
	h.record(l.Edit(0))
	return h.sum()
}

// unknownIdentity stands in for one that was lost with a letter's content.
func unknownIdentity(mark uint64) Identity {
	h := newHasher("unknown")
	h.bytes(binary.BigEndian.AppendUint64(nil, mark))
	return h.sum()
}

func digestKey(key []byte) string {
	if key == nil {
		return ""
	}
	sum := sha256.Sum256(key)
	return hex.EncodeToString(sum[:8])
}

// hasher prefixes each field with its length, so that no two inputs give one stream.
// Small fields are gathered first, because each write to the hash has a fixed cost.
type hasher struct {
	// hash is nil for as long as all is pending.
	hash    hash.Hash
	pending []byte
}

const hasherBuffer = 512

func newHasher(kind string) *hasher {
	h := &hasher{pending: make([]byte, 0, hasherBuffer/4)}
	h.text(kind)
	return h
}

func (h *hasher) number(n int64) { h.pending = binary.AppendVarint(h.pending, n) }

func (h *hasher) text(s string) {
	h.number(int64(len(s)))
	h.pending = append(h.pending, s...)
}

func (h *hasher) bytes(b []byte) {
	if b == nil {
		h.number(-1)
		return
	}
	h.number(int64(len(b)))
	if len(h.pending)+len(b) <= hasherBuffer {
		h.pending = append(h.pending, b...)
		return
	}
	if h.hash == nil {
		h.hash = sha256.New()
	}
	h.hash.Write(h.pending)
	h.hash.Write(b)
	h.pending = h.pending[:0]
}

func (h *hasher) place(p Place) {
	h.text(p.Endpoint)
	h.text(p.Topic)
	h.number(int64(p.Partition))
	h.number(p.Offset)
}

func (h *hasher) record(r Record) {
	h.bytes(r.Key)
	h.bytes(r.Value)
	for _, header := range r.Headers {
		h.text(header.Name)
		h.bytes(header.Value)
	}
}

func (h *hasher) sum() Identity {
	if h.hash == nil {
		sum := sha256.Sum256(h.pending)
		return Identity(sum[:])
	}
	h.hash.Write(h.pending)
	return Identity(h.hash.Sum(h.pending[:0]))
}
