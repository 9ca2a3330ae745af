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

// Kept returns the index that holds this one's letters. Those that are being replayed are few, and soon move on,
// so they stay with the open ones in all but the index by state. That spares each replay half of its index writes.
func (i Index) Kept() Index {
	if i.State == Replaying && i.Field != ByState {
		i.State = Open
	}
	return i
}

// Indexes lists the indexes that the letter is in.
func (s *Status) Indexes() []Index {
	return indexes(s.State, s.Source.Topic, s.Origin.Topic, s.Group, s.KeyDigest)
}

// indexes lists the most specific index first.
func indexes(state State, source, topic, group, keyDigest string) []Index {
	all := [...]Index{{state, ByKey, keyDigest}, {state, ByGroup, group}, {state, ByTopic, topic}, {state, BySource, source}}
	found := make([]Index, 0, len(all)+1)
	for _, index := range all {
		if index.Value != "" {
			found = append(found, index)
		}
	}
	return append(found, Index{State: state, Field: ByState})
}
