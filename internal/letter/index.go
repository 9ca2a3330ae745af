package letter

// Field is a property that letters are indexed by, together with their state.
type Field string

// The indexed fields.
const (
	ByState  Field = "state"
	BySource Field = "source"
	ByTopic  Field = "topic"
	ByGroup  Field = "group"
	ByKey    Field = "key"
)

// Index is the set of letters that are in one state and have one value of a field.
type Index struct {
	State State
	Field Field
	Value string
}

// IsCounted reports whether the store keeps the size of the index. Keys are too many to count.
func (i Index) IsCounted() bool { return i.Field != ByKey }

// Indexes lists the indexes that the letter is in.
func (s *Status) Indexes() []Index {
	return indexes(s.State, s.Source.Topic, s.Origin.Topic, s.Group, s.KeyDigest)
}

// indexes lists the most specific index first.
func indexes(state State, source, topic, group, keyDigest string) []Index {
	// A key has an entry for each letter, which a claim would have to move, and then move again.
	keyState := state
	if state == Replaying {
		keyState = Open
	}
	all := [...]Index{{keyState, ByKey, keyDigest}, {state, ByGroup, group}, {state, ByTopic, topic}, {state, BySource, source}}
	found := make([]Index, 0, len(all)+1)
	for _, index := range all {
		if index.Value != "" {
			found = append(found, index)
		}
	}
	return append(found, Index{State: state, Field: ByState})
}
