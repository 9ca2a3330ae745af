package job

import (
	"context"
	"slices"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

// loader reads a job's next batch while the one before it is being sent. A letter that changes meanwhile
// is no danger: the store refuses a change to an old version, and tries it again on the new one.
type loader struct {
	merger merger
	part   store.Part
	ahead  *loading
}

// loading is the first letters of a backlog.
type loading struct {
	from  backlog
	limit int

	members []member
	found   map[letter.ID]*letter.Letter
	rest    backlog
	err     error
	done    chan struct{}
}

func (l *loader) start(ctx context.Context, from backlog, limit int) {
	next := &loading{from: from, limit: limit, done: make(chan struct{})}
	l.ahead = next
	go func() {
		defer close(next.done)
		if next.members, next.rest, next.err = l.merger.take(ctx, from, limit, maxBatchBytes); next.err != nil {
			return
		}
		ids := make([]letter.ID, len(next.members))
		for i, m := range next.members {
			ids[i] = m.id()
		}
		next.found, next.err = l.merger.store.LoadOrRemains(ctx, ids, l.part)
	}()
}

// finish returns what was being loaded, if anything was.
func (l *loader) finish() *loading {
	ahead := l.ahead
	if l.ahead = nil; ahead != nil {
		<-ahead.done
	}
	return ahead
}

func (l *loader) load(ctx context.Context, from backlog, limit int) (*loading, error) {
	ahead := l.finish()
	if ahead == nil || ahead.limit != limit || !slices.Equal(ahead.from.Runs, from.Runs) || !slices.Equal(ahead.from.Returned, from.Returned) {
		l.start(ctx, from, limit)
		ahead = l.finish()
	}
	return ahead, ahead.err
}
