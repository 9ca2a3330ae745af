package recovery

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

const (
	rulesTable store.Table = "rules"
	loopsTable store.Daily = "recovered"

	millisPerMinute = 60_000
	// A message that has not been replayed for this long is taken for a new one.
	loopMemory = 24 * time.Hour
)

// state is what the store keeps of a rule.
type state struct {
	// Selection is the one that Since is for. A rule whose selection changes is a new rule.
	Selection string         `json:"selection"`
	Since     letter.Instant `json:"since"`
	// Spent counts the replays of each minute of the last hour.
	Spent map[int64]int64 `json:"spent,omitempty"`
}

func selectionOf(r *Rule) string {
	if !r.Enabled {
		return ""
	}
	encoded, _ := json.Marshal(r.Select.Selection) //nolint:errchkjson // Text and whole numbers.
	return string(encoded)
}

// activate notes when a rule began to exist, and forgets that while it is disabled.
func (h *Handler) activate(ctx context.Context, r *Rule) (state, error) {
	return store.Edit(ctx, h.Store, rulesTable, r.Name, func(s *state, _ *store.Writes) error {
		if s.Selection == selectionOf(r) {
			return store.ErrUnchanged
		}
		s.Selection, s.Since = selectionOf(r), now()
		return nil
	})
}

// Tidy is one pass that clears what no longer matters. The first also forgets when the rules that are not in the
// config began, so that one which comes back leaves alone what failed meanwhile.
func (h *Handler) Tidy(ctx context.Context) error {
	if !h.hasTidied.Load() {
		names, err := h.Store.Keys(ctx, rulesTable)
		for _, name := range names {
			if err == nil && !slices.ContainsFunc(h.Rules, func(r *Rule) bool { return r.Name == name }) {
				_, err = h.activate(ctx, &Rule{Name: name})
			}
		}
		if h.hasTidied.Store(err == nil); err != nil {
			return err
		}
	}
	return h.Store.ClearOldDays(ctx, now(), loopsTable)
}

// spent counts the whole of the minute an hour ago, so that no hour ever has more than the budget.
func (s *state) spent(at letter.Instant) (replays int64) {
	maps.DeleteFunc(s.Spent, func(minute, _ int64) bool { return minute < int64(at.Add(-time.Hour))/millisPerMinute })
	for _, n := range s.Spent {
		replays += n
	}
	return replays
}

func (s *state) spend(replays int, at letter.Instant) {
	if s.Spent == nil {
		s.Spent = map[int64]int64{}
	}
	s.Spent[int64(at)/millisPerMinute] += int64(replays)
}

// loop counts the replays of one message. A consumer that drops the redrive-id header makes each of
// its failures a new letter with no attempts, which would otherwise be replayed for ever.
type loop struct {
	Tries int            `json:"tries"`
	First letter.Instant `json:"first"`
	Last  letter.Instant `json:"last"`
}

func loopKeys(letters []*letter.Letter) []string {
	keys := make([]string, len(letters))
	for i, l := range letters {
		digest := l.MessageDigest()
		keys[i] = hex.EncodeToString(digest[:])
	}
	return keys
}

func (h *Handler) loops(ctx context.Context, keys []string) (map[string]loop, error) {
	loops, yesterdayErr := store.Documents[loop](ctx, h.Store, loopsTable.On(now().Add(-loopMemory)), keys...)
	today, err := store.Documents[loop](ctx, h.Store, loopsTable.On(now()), keys...)
	if err := cmp.Or(yesterdayErr, err); err != nil {
		return nil, err
	}
	for key, o := range today {
		if o.Last > loops[key].Last {
			loops[key] = o
		}
	}
	return loops, nil
}

func (o loop) hasEndedBefore(l *letter.Letter) bool { return l.CreatedAt > o.Last.Add(loopMemory) }

func (o loop) triesOf(l *letter.Letter) int {
	if l.CreatedAt < o.First || o.hasEndedBefore(l) {
		return l.Tries()
	}
	return max(o.Tries, l.Tries())
}

func (o loop) after(l *letter.Letter, at letter.Instant) loop {
	if o.hasEndedBefore(l) {
		return loop{Tries: l.Tries() + 1, First: at, Last: at}
	}
	return loop{Tries: max(o.Tries, o.triesOf(l)+1), First: o.First, Last: at}
}
