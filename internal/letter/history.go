package letter

import "slices"

// EventKind says what happened to a letter.
type EventKind string

// The kinds of event.
const (
	EventFailed       EventKind = "failed"
	EventReplayed     EventKind = "replayed"
	EventReplayFailed EventKind = "replay-failed"
	EventLeaseExpired EventKind = "lease-expired"
	EventReturned     EventKind = "returned"
	EventDropped      EventKind = "dropped"
	EventRestored     EventKind = "restored"
)

// EventKinds lists every kind of event.
var EventKinds = []EventKind{
	EventFailed, EventReplayed, EventReplayFailed, EventLeaseExpired, EventReturned, EventDropped, EventRestored,
}

// Event is one entry of a letter's history.
type Event struct {
	Kind   EventKind `cbor:"1,keyasint"`
	At     Instant   `cbor:"2,keyasint"`
	By     string    `cbor:"3,keyasint,omitempty"`
	Reason string    `cbor:"4,keyasint,omitempty"`
	// ReplayNumber is the replay that the event is about.
	ReplayNumber int `cbor:"5,keyasint,omitempty"`
	// To is where that replay was sent, down to the offset once it has landed.
	To *Place `cbor:"6,keyasint,omitempty"`
	// Error is why it could not be sent.
	Error string `cbor:"7,keyasint,omitempty"`
	// Source and Identity are those of the dead letter that came back.
	Source   *Place    `cbor:"8,keyasint,omitempty"`
	Identity *Identity `cbor:"9,keyasint,omitempty"`
	// Failure is a position in Content.Failures, for the first failure and for a return.
	Failure int `cbor:"10,keyasint,omitempty"`
	// Note says what of Redrive's own the replay had to leave off.
	Note string `cbor:"12,keyasint,omitempty"`
	// Edit is the value that the replay sent.
	Edit int `cbor:"11,keyasint,omitempty"`
}

// Action says who asked for a change, when and why.
type Action struct {
	At     Instant `cbor:"1,keyasint"`
	By     string  `cbor:"2,keyasint,omitempty"`
	Reason string  `cbor:"3,keyasint,omitempty"`
}

// History returns every event, oldest first. It needs the content.
func (l *Letter) History() []Event {
	return slices.Concat([]Event{{Kind: EventFailed, At: l.CreatedAt, By: l.PushedBy}}, l.Events)
}

// Annotate adds a note to the newest event.
func (s *Status) Annotate(note string) {
	s.Events = slices.Clone(s.Events)
	s.Events[len(s.Events)-1].Note = note
}

func (s *Status) record(e Event) {
	// Clipping keeps an earlier copy of the status from sharing the new event.
	s.Events = append(slices.Clip(s.Events), e)
	s.ChangedAt = e.At
}

func (s *Status) lastEvent(matches func(Event) bool) (Event, bool) {
	for _, e := range slices.Backward(s.Events) {
		if matches(e) {
			return e, true
		}
	}
	return Event{}, false
}
