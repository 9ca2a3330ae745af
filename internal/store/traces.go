package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"maps"
	"slices"
	"strings"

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
	digest     string
	compressed []byte
}

type traceSplitter struct {
	frames     []byte
	compressed []byte
	known      map[string]*sharedFrames
}

// split returns the whole trace and no frames when those are too few to share.
func (t *traceSplitter) split(trace string) (ownLines []byte, frames *sharedFrames) {
	t.frames = t.frames[:0]
	for line := range strings.Lines(trace) {
		if line[0] == '\t' || line[0] == ' ' {
			t.frames = append(t.frames, line...)
		} else {
			t.frames, ownLines = append(t.frames, ownLine), append(ownLines, line...)
		}
	}
	if len(trace)-len(ownLines) < minSharedFrames {
		return []byte(trace), nil
	}
	if frames = t.known[string(t.frames)]; frames == nil {
		digest := sha256.Sum256(t.frames)
		frames = &sharedFrames{digest: string(digest[:16]), compressed: compress(t.frames, &t.compressed)}
		if t.known == nil {
			t.known = map[string]*sharedFrames{}
		}
		t.known[string(t.frames)] = frames
	}
	return ownLines, frames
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
	frames := map[string][]byte{}
	for _, b := range bodies {
		if b == nil {
			continue
		}
		for _, failure := range b.Failures {
			if _, known := frames[string(failure.Frames)]; !known && failure.Frames != nil {
				frames[string(failure.Frames)] = nil
			}
		}
	}
	if len(frames) == 0 {
		return frames, nil
	}
	digests := slices.Collect(maps.Keys(frames))
	stored, err := s.driver.Get(ctx, s.number, framesTable, digests)
	if err != nil {
		return nil, driverError("load stack traces", err)
	}
	for i, digest := range digests {
		// Frames that cannot be read are left nil, and the letters that need them say so.
		frames[digest], _ = decompress(stored[i])
	}
	return frames, nil
}
