package letter

// Unknown stands for a partition or an offset that is not known.
const Unknown = -1

// MaxNameLength bounds the names of topics and services, which every status and index holds.
const MaxNameLength = 1024

// Place is a position in a topic on a named endpoint. Any part of it may be unknown.
type Place struct {
	Endpoint  string `cbor:"1,keyasint,omitempty" json:"endpoint,omitzero"`
	Topic     string `cbor:"2,keyasint,omitempty" json:"topic,omitzero"`
	Partition int32  `cbor:"3,keyasint,omitempty" json:"partition"`
	Offset    int64  `cbor:"4,keyasint,omitempty" json:"offset"`
}

// Pushed is the source of every letter that came over HTTP. Having a name lets those be selected,
// counted and alerted on like the letters of any topic.
var Pushed = InTopic("", "http")

// InTopic returns a place of which only the topic is known.
func InTopic(endpoint, topic string) Place {
	return Place{Endpoint: endpoint, Topic: topic, Partition: Unknown, Offset: Unknown}
}

// IsExact reports whether the place names one record.
func (p Place) IsExact() bool { return p.Topic != "" && p.Partition >= 0 && p.Offset >= 0 }

// SameTopic reports whether both places are in one topic of one endpoint.
func (p Place) SameTopic(other Place) bool {
	return p.Endpoint == other.Endpoint && p.Topic == other.Topic
}

// Origin is where a message failed.
type Origin struct {
	Place
	// Service is the consumer group where the framework records it, or else its name for the consumer.
	Service string `cbor:"5,keyasint,omitempty" json:"service,omitzero"`
	// Inferred means that the topic was taken from the name of the dead-letter topic.
	Inferred bool `cbor:"6,keyasint,omitempty" json:"inferred,omitzero"`
}

// Position says how far intake has come in one partition of a source.
type Position struct {
	// Offset is the next to read. Everything before it is stored, or counted in Expired.
	Offset int64 `json:"offset"`
	// Imported means that the position came with the letters from another store, whose consumer group was another.
	Imported bool `json:"imported,omitempty"`
	// Expired counts the offsets that the broker deleted before they were read.
	Expired   int64   `json:"expired,omitempty"`
	ExpiredAt Instant `json:"expiredAt,omitempty"`
}
