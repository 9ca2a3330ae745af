package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/redrive/redrive/internal/letter"
)

// Traces of one fault differ in their messages ("order 17", "order 93") and share their frames.
// So the indented lines of a trace are stored once, by digest, and the others with the letter.
const (
	framesTable Table = "frames"
	// frameUsesTable counts the failures that use each entry, so that an unused one can be removed.
	frameUsesTable Table = "frame-uses"

	// ownLine stands among the frames for the letter's next own line.
	ownLine = 0
	// Below this, an entry of their own costs more than the frames do.
	minSharedFrames = 256
)

type sharedFrames struct {
	plain, digest string
	compressed    []byte
}

// recentFrames spares a small batch the digest and the compression of frames that earlier ones had. The last to come has the slot.
var (
	recentFrames [256]atomic.Pointer[sharedFrames]
	framesSeed   = maphash.MakeSeed()
)

const maxRecentFrames = 16 << 10

type traceSplitter struct {
	frames, ownLines, compressed []byte
	known                        map[string]*sharedFrames
}

// split returns the whole trace and no frames when those are too few to share. The lines last until the next call.
func (t *traceSplitter) split(trace string) (ownLines []byte, frames *sharedFrames) {
	t.frames, t.ownLines = t.frames[:0], t.ownLines[:0]
	for line := range strings.Lines(trace) {
		if line[0] == '\t' || line[0] == ' ' {
			t.frames = append(t.frames, line...)
		} else {
			t.frames, t.ownLines = append(t.frames, ownLine), append(t.ownLines, line...)
		}
	}
	if len(trace)-len(t.ownLines) < minSharedFrames {
		t.ownLines = append(t.ownLines[:0], trace...)
		return t.ownLines, nil
	}
	slot := &recentFrames[maphash.Bytes(framesSeed, t.frames)%uint64(len(recentFrames))]
	if frames = slot.Load(); frames != nil && frames.plain == string(t.frames) {
		return t.ownLines, frames
	}
	if frames = t.known[string(t.frames)]; frames == nil {
		digest := sha256.Sum256(t.frames)
		frames = &sharedFrames{plain: string(t.frames), digest: string(digest[:16]), compressed: compress(t.frames, &t.compressed)}
		if t.known == nil {
			t.known = map[string]*sharedFrames{}
		}
		if t.known[frames.plain] = frames; len(frames.plain) <= maxRecentFrames {
			slot.Store(frames)
		}
	}
	return t.ownLines, frames
}

func joinTrace(ownLines, frames []byte) []byte {
	trace := make([]byte, 0, len(ownLines)+len(frames))
	for len(frames) > 0 {
		from, length := &frames, len(frames)
		if frames[0] == ownLine {
			frames, from, length = frames[1:], &ownLines, len(ownLines)
			if end := bytes.IndexByte(ownLines, '\n'); end >= 0 {
				length = end + 1
			}
		} else if end := indexOfOwnLine(frames); end >= 0 {
			length = end
		}
		trace, *from = append(trace, (*from)[:length]...), (*from)[length:]
	}
	return trace
}

// indexOfOwnLine passes over a zero byte in the middle of a frame.
func indexOfOwnLine(frames []byte) int {
	for at := 1; ; at++ {
		found := bytes.IndexByte(frames[at:], ownLine)
		if at += found; found < 0 {
			return -1
		}
		if frames[at-1] == '\n' {
			return at
		}
	}
}

func (e *Effects) useFrames(all []*sharedFrames) {
	for _, frames := range all {
		if frames != nil {
			e.put(framesTable, frames.digest, frames.compressed)
			e.add(frameUsesTable, frames.digest, 1)
		}
	}
}

func (e *Effects) countFrames(traces *traceSplitter, failures []letter.Failure, uses int64) {
	for _, failure := range failures {
		if _, frames := traces.split(failure.Stack); frames != nil {
			e.add(frameUsesTable, frames.digest, uses)
		}
	}
}

func (s *shard) framesOf(ctx context.Context, bodies []*body) (map[string][]byte, error) {
	digests := map[string]bool{}
	for _, b := range bodies {
		if b == nil {
			continue
		}
		for _, failure := range b.failures {
			if failure.frames != nil {
				digests[letter.AsText(failure.frames)] = true
			}
		}
	}
	return s.frames(ctx, slices.Collect(maps.Keys(digests)))
}

// frames leaves nil those that cannot be read, and the letters that need them say so.
func (s *shard) frames(ctx context.Context, digests []string) (map[string][]byte, error) {
	if len(digests) == 0 {
		return nil, nil
	}
	stored, err := s.driver.Get(ctx, s.number, framesTable, digests)
	if err != nil {
		return nil, driverError("load stack traces", err)
	}
	frames := make(map[string][]byte, len(digests))
	for i, digest := range digests {
		frames[digest], _ = decompress(nil, stored[i])
	}
	return frames, nil
}
