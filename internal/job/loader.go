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
	store *store.Repository
	part  store.Part
	ahead *loading
}

type loading struct {
	members []member
	found   map[letter.ID]*letter.Letter
	err     error
	done    chan struct{}
}

func (l *loader) start(ctx context.Context, members []member) {
	ids := make([]letter.ID, len(members))
	for i, m := range members {
		ids[i] = m.id()
	}
	next := &loading{members: members, done: make(chan struct{})}
	l.ahead = next
	go func() {
		defer close(next.done)
		next.found, next.err = l.store.Load(ctx, ids, l.part)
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

func (l *loader) load(ctx context.Context, members []member) (map[letter.ID]*letter.Letter, error) {
	ahead := l.finish()
	if ahead == nil || !slices.Equal(ahead.members, members) {
		l.start(ctx, members)
		ahead = l.finish()
	}
	return ahead.found, ahead.err
}
