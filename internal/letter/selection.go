package letter

import (
	"cmp"
	"slices"
)

// AnyState selects letters in every state.
const AnyState State = "all"

// AnyStateOrPurged also selects what is left of purged letters.
const AnyStateOrPurged State = "all-or-purged"

// Selection picks letters. An empty field allows anything, except State, which defaults to Open.
type Selection struct {
	State State `json:"state,omitzero"`
	// Endpoint matches the endpoint of the source or of the origin.
	Endpoint string `json:"endpoint,omitzero"`
	// Source is the dead-letter topic.
	Source string `json:"source,omitzero"`
	// Topic is the origin topic.
	Topic   string `json:"topic,omitzero"`
	Service string `json:"service,omitzero"`
	Group   string `json:"group,omitzero"`
	Key     []byte `json:"key,omitzero"`
	// Since is inclusive and Until is exclusive. Both apply to FailedAt.
	Since *Instant `json:"since,omitzero"`
	Until *Instant `json:"until,omitzero"`
}

// States lists the states that the selection covers.
func (s Selection) States() []State {
	switch s.State {
	case AnyState:
		return States
	case AnyStateOrPurged:
		return []State{Open, Replaying, Replayed, Dropped, Purged}
	default:
		return []State{cmp.Or(s.State, Open)}
	}
}

// Indexes lists the indexes that each hold all of the selection's letters in a state,
// the most specific first.
func (s Selection) Indexes(state State) []Index {
	if state == Replaying {
		// The others would hold the open letters too.
		return []Index{{State: state, Field: ByState}}
	}
	return indexes(state, s.Source, s.Topic, s.Group, digestKey(s.Key))
}

// Matches reports whether a letter is selected. Without the content it can be wrong about the key,
// and only by saying yes.
func (s Selection) Matches(l *Letter) bool {
	return slices.Contains(s.States(), l.State) &&
		(allows(s.Endpoint, l.Source.Endpoint) || allows(s.Endpoint, l.Origin.Endpoint)) &&
		allows(s.Source, l.Source.Topic) &&
		allows(s.Topic, l.Origin.Topic) &&
		allows(s.Service, l.Origin.Service) &&
		allows(s.Group, l.Group) &&
		(s.Since == nil || l.FailedAt >= *s.Since) &&
		(s.Until == nil || l.FailedAt < *s.Until) &&
		(s.Key == nil || l.hasKey(s.Key))
}

func (l *Letter) hasKey(key []byte) bool {
	if l.Content == nil || l.Damaged {
		return l.KeyDigest == digestKey(key)
	}
	return SameBytes(key, l.Record.Key)
}

func allows(wanted, actual string) bool { return wanted == "" || wanted == actual }
