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
	Kind   EventKind `cbor:"1,keyasint" json:"event"`
	At     Instant   `cbor:"2,keyasint" json:"at"`
	By     string    `cbor:"3,keyasint,omitempty" json:"by,omitzero"`
	Reason string    `cbor:"4,keyasint,omitempty" json:"reason,omitzero"`
	// ReplayNumber is the replay that the event is about.
	ReplayNumber int `cbor:"5,keyasint,omitempty" json:"replayNumber,omitzero"`
	// To is where that replay was sent, down to the offset once it has landed.
	To *Place `cbor:"6,keyasint,omitempty" json:"to,omitzero"`
	// Error is why it could not be sent.
	Error string `cbor:"7,keyasint,omitempty" json:"error,omitzero"`
	// Source and Identity are those of the dead letter that came back.
	Source   *Place    `cbor:"8,keyasint,omitempty" json:"source,omitzero"`
	Identity *Identity `cbor:"9,keyasint,omitempty" json:"identity,omitzero"`
	// Failure is a position in Content.Failures, for the first failure and for a return.
	Failure int `cbor:"10,keyasint,omitempty" json:"failure,omitzero"`
	// Note says what of Redrive's own the replay had to leave off.
	Note string `cbor:"12,keyasint,omitempty" json:"note,omitzero"`
	// Edit is what the replay sent in place of the record.
	Edit int `cbor:"11,keyasint,omitempty" json:"edit,omitzero"`
	// Job is the one that made the change, or that sent the replay which came back.
	Job Job `cbor:"13,keyasint,omitzero" json:"job,omitzero"`
}

// Action says who asked for a change, when and why.
type Action struct {
	At     Instant `cbor:"1,keyasint" json:"at"`
	By     string  `cbor:"2,keyasint,omitempty" json:"by,omitzero"`
	Reason string  `cbor:"3,keyasint,omitempty" json:"reason,omitzero"`
	Job    Job     `cbor:"4,keyasint,omitzero" json:"job,omitzero"`
}

// Job names a bulk job. The mark tells it from another store's job with the same id. Zero means none.
type Job struct {
	ID   int64  `cbor:"1,keyasint" json:"id"`
	Mark uint64 `cbor:"2,keyasint" json:"mark"`
}

// History returns every event, oldest first. It needs the content.
func (l *Letter) History() []Event {
	return slices.Concat([]Event{{Kind: EventFailed, At: l.FirstStoredAt(), By: l.PushedBy}}, l.Events)
}

// JobOf returns the id of an event's job, or 0 if that was another store's.
func (l *Letter) JobOf(e Event) int64 {
	if l.ImportedCreatedAt != 0 && e.At <= l.CreatedAt {
		return 0
	}
	return e.Job.ID
}

// DoneBy reports whether a job has replayed, dropped or restored the letter, whatever has happened since.
func (s *Status) DoneBy(job Job) bool {
	_, done := s.lastEvent(func(e Event) bool {
		return e.Job == job && (e.Kind == EventReplayed || e.Kind == EventDropped || e.Kind == EventRestored)
	})
	return done
}

// SendError returns why a job's last send of the letter failed, if it did.
func (s *Status) SendError(job Job) string {
	e, _ := s.lastEvent(func(e Event) bool { return e.Job == job && e.Kind == EventReplayFailed })
	return e.Error
}

// Tries counts the attempts, and the sends that failed or were never confirmed.
func (s *Status) Tries() int {
	tries := s.Attempts()
	for _, e := range s.Events {
		if e.Kind == EventReplayFailed || e.Kind == EventLeaseExpired {
			tries++
		}
	}
	return tries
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
