package schema

import (
	"errors"
	"math/bits"
	"sync"
	"time"
)

const (
	failureMemory         = 30 * time.Second
	maxMissesPerMagnitude = 16
)

var errTooManyMisses = errors.New("the value's schema id was not looked up, since too many like it were unknown just now")

// failures keeps a scan from asking the registry once for each letter.
type failures struct {
	now func() time.Time

	mu        sync.Mutex
	outage    error
	outageEnd time.Time
	// Registries count ids up, while bytes that only look like an id are mostly huge numbers.
	// Each bit length has its own allowance, so those do not crowd out the real ones.
	magnitudes [33]misses
}

type misses struct {
	byID map[uint32]error
	last error
	end  time.Time
}

func (f *failures) remember(id uint32, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := f.now()
	if _, isOutage := errors.AsType[outageError](err); isOutage {
		f.outage, f.outageEnd = err, now.Add(failureMemory)
		return
	}
	m := &f.magnitudes[bits.Len32(id)]
	if !now.Before(m.end) {
		*m = misses{byID: map[uint32]error{}, end: now.Add(failureMemory)}
	}
	m.byID[id], m.last = err, err
}

// recall returns nil if the registry may be asked.
func (f *failures) recall(id uint32) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := f.now()
	m := &f.magnitudes[bits.Len32(id)]
	recent := now.Before(m.end)
	switch {
	case recent && m.byID[id] != nil:
		return m.byID[id]
	case now.Before(f.outageEnd):
		return f.outage
	case !recent || len(m.byID) < maxMissesPerMagnitude:
		return nil
	case errors.Is(m.last, ErrUnavailable):
		return m.last
	default:
		return errTooManyMisses
	}
}
