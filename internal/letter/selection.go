package letter

import (
	"cmp"
	"slices"
)

// AnyState selects letters in every state.
const AnyState State = "all"

// Selection picks letters. An empty field allows anything, except State, which defaults to Open.
type Selection struct {
	State State
	// Endpoint matches the endpoint of the source or of the origin.
	Endpoint string
	// Source is the dead-letter topic.
	Source string
	// Topic is the origin topic.
	Topic   string
	Service string
	Group   string
	Key     []byte
	// Since is inclusive and Until is exclusive. Both apply to FailedAt.
	Since *Instant
	Until *Instant
}

// States lists the states that the selection covers.
func (s Selection) States() []State {
	if s.State == AnyState {
		return States
	}
	return []State{cmp.Or(s.State, Open)}
}

// Indexes lists the indexes that each hold all of the selection's letters in a state,
// the most specific first.
func (s Selection) Indexes(state State) []Index {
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
		(s.Key == nil || l.Content == nil || l.Damaged || sameBytes(s.Key, l.Record.Key))
}

func allows(wanted, actual string) bool { return wanted == "" || wanted == actual }
