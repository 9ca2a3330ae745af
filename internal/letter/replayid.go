package letter

import (
	"fmt"
	"strconv"
	"strings"
)

const (
	// HeaderPrefix starts the name of every header that Redrive adds.
	HeaderPrefix = "redrive-"
	// ReplayIDHeader carries a ReplayID.
	ReplayIDHeader = HeaderPrefix + "id"
	// KeyHeader carries a key on a broker that has no place for one.
	KeyHeader = HeaderPrefix + "key"
)

// ReplayID names one replay of one letter. Consumers can deduplicate on its text.
type ReplayID struct {
	Letter ID
	Mark   uint64
	Number int
}

// ReplayID names the replay under way.
func (l *Letter) ReplayID() ReplayID {
	return ReplayID{Letter: l.ID, Mark: l.Mark, Number: l.ReplayNumber}
}

func (r ReplayID) String() string { return fmt.Sprintf("%d-%016x-%d", r.Letter, r.Mark, r.Number) }

// ReplayID returns the replay that the record says it came from.
func (r Record) ReplayID() (ReplayID, bool) {
	value, found := r.LastHeader(ReplayIDHeader)
	if !found {
		return ReplayID{}, false
	}
	parts := strings.SplitN(string(value), "-", 3)
	if len(parts) != 3 {
		return ReplayID{}, false
	}
	id, idErr := strconv.ParseInt(parts[0], 10, 54)
	mark, markErr := strconv.ParseUint(parts[1], 16, 64)
	number, numberErr := strconv.ParseInt(parts[2], 10, 31)
	if idErr != nil || markErr != nil || numberErr != nil || number < 1 {
		return ReplayID{}, false
	}
	return ReplayID{Letter: ID(id), Mark: mark, Number: int(number)}, true
}
