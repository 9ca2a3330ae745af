package job

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

// A job's letters go in the order of their origin offsets, which puts those of one key in origin order
// whatever order they failed in. It is an external merge sort, so that memory does not grow with the
// job: planning stores sorted runs in chunks, and the runner merges one chunk of each.
const (
	maxRunLength = 32 * chunkLength
	chunkLength  = 1024
)

// member is a letter's origin offset, time of failure, id, size and mark.
type member [5]int64

func memberOf(l *letter.Letter) member {
	return member{l.Origin.Offset, int64(l.FailedAt), int64(l.ID), int64(l.Size), int64(l.Mark)} //nolint:gosec // Only its bits matter.
}

func (m member) id() letter.ID { return letter.ID(m[2]) }

func (m member) size() int64 { return m[3] }

// is tells the planned letter from one that got its id after its shard went back in time. A stored member may have no mark.
func (m member) is(l *letter.Letter) bool { return l != nil && (m[4] == 0 || m[4] == memberOf(l)[4]) }

// compare puts unknown offsets last, and so leaves those letters in the order in which they failed.
func (m member) compare(other member) int {
	if m[0] != other[0] {
		return cmp.Compare(uint64(m[0]), uint64(other[0])) //nolint:gosec // Unknown becomes the highest.
	}
	return cmp.Or(cmp.Compare(m[1], other[1]), cmp.Compare(m[2], other[2]))
}

// backlog is the letters that a job has still to deal with.
type backlog struct {
	// Returned were taken from the runs, and have to be tried again first.
	Returned []member `json:"returned,omitempty"`
	Runs     []run    `json:"runs,omitempty"`
}

type run struct {
	Length int `json:"length"`
	Taken  int `json:"taken,omitempty"`
}

func chunkKey(job int64, run, chunk int) string { return fmt.Sprintf("%d run %d %d", job, run, chunk) }

func (b *backlog) addRun(w *store.Writes, job int64, members []member) {
	if len(members) == 0 {
		return
	}
	slices.SortFunc(members, member.compare)
	for i, chunk := range slices.Collect(slices.Chunk(members, chunkLength)) {
		w.Put(partsTable, chunkKey(job, len(b.Runs), i), chunk)
	}
	b.Runs = append(slices.Clip(b.Runs), run{Length: len(members)})
}

func (b *backlog) discard(w *store.Writes, job int64) {
	for i, r := range b.Runs {
		for chunk := 0; chunk*chunkLength < r.Length; chunk++ {
			w.Delete(partsTable, chunkKey(job, i, chunk))
		}
	}
	*b = backlog{}
}

// merger takes members from a job's backlog, and remembers one chunk of each run.
type merger struct {
	store  *store.Repository
	job    int64
	chunks []loadedChunk
}

type loadedChunk struct {
	number  int
	members []member
}

// take returns the next members, at least one if there is any, and the backlog without them.
func (m *merger) take(ctx context.Context, b backlog, limit int, maxBytes int64) (taken []member, rest backlog, err error) {
	b.Runs = slices.Clone(b.Runs)
	if len(m.chunks) != len(b.Runs) {
		m.chunks = make([]loadedChunk, len(b.Runs))
	}
	taken = make([]member, 0, limit)
	for len(taken) < limit && maxBytes > 0 {
		var next member
		if len(b.Returned) > 0 {
			next, b.Returned = b.Returned[0], b.Returned[1:]
		} else {
			from, first, err := m.first(ctx, b.Runs)
			if err != nil || from < 0 {
				return taken, b, err
			}
			next = first
			b.Runs[from].Taken++
		}
		taken, maxBytes = append(taken, next), maxBytes-next.size()
	}
	return taken, b, nil
}

// first returns the run whose next member is the lowest, or -1.
func (m *merger) first(ctx context.Context, runs []run) (from int, first member, err error) {
	from = -1
	for i, r := range runs {
		if r.Taken >= r.Length {
			continue
		}
		chunk := &m.chunks[i]
		if number := r.Taken / chunkLength; chunk.members == nil || chunk.number != number {
			chunk.number = number
			if chunk.members, err = store.Document[[]member](ctx, m.store, partsTable, chunkKey(m.job, i, number)); err != nil {
				return -1, first, err
			}
		}
		if r.Taken%chunkLength >= len(chunk.members) {
			return -1, first, fmt.Errorf("%w: part of job %d is missing", store.ErrCorrupt, m.job)
		}
		if next := chunk.members[r.Taken%chunkLength]; from < 0 || next.compare(first) < 0 {
			from, first = i, next
		}
	}
	return from, first, nil
}
