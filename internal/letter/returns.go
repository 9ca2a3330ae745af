package letter

import (
	"cmp"
	"errors"
	"slices"
)

// ErrAlreadyJoined means that the letter's history already holds the returning record.
var ErrAlreadyJoined = errors.New("the record is already in the letter's history")

// Past this, a return starts a linked letter, so that a consumer in a loop cannot make one status huge.
const maxEventsToJoin = 1000

// ReplayBehind returns the number of the letter's replay that led to an arrival, if one did.
// Without the header only coordinates tell, and since a recreated topic repeats those, the bytes
// must agree as well.
func (l *Letter) ReplayBehind(a *Arrival) (number int, found bool) {
	if id, tagged := a.Record.ReplayID(); tagged {
		return id.Number, id.Letter == l.ID && id.Mark == l.Mark
	}
	e, landed := l.lastEvent(func(e Event) bool { return e.Kind == EventReplayed && *e.To == a.Origin.Place })
	return e.ReplayNumber, landed && a.Origin.IsExact() && l.HoldsMessage(a.Record)
}

// IsReturn reports whether an arrival is this same message failing again in the same service.
// Anything less certain becomes a letter of its own, because a merge would lose a message.
func (l *Letter) IsReturn(a *Arrival, number int) bool {
	if l.State == Purged || a.Origin.Service != l.Origin.Service || len(l.Events) >= maxEventsToJoin {
		return false
	}
	if a.Origin.Service == "" && !a.Source.SameTopic(l.Source) {
		// Consumers that give no name are told apart by their dead-letter topics.
		return false
	}
	replay, sent := l.sending(number)
	sameTopic := a.Origin.SameTopic(l.Origin.Place) || sent && a.Origin.SameTopic(*replay.To)
	return sameTopic && l.HoldsMessage(a.Record)
}

// HasJoined reports whether the letter's history already holds an arrival.
func (s *Status) HasJoined(a *Arrival) bool {
	_, joined := s.lastEvent(func(e Event) bool { return e.Identity != nil && *e.Identity == a.Identity })
	return joined
}

// Return adds an arrival to the history and opens the letter, unless someone dropped it or a later
// replay is under way. The letter moves to the group of its newest failure.
func (l *Letter) Return(a *Arrival, number int, now Instant) error {
	if l.HasJoined(a) {
		return ErrAlreadyJoined
	}
	landed := a.Origin.Place
	replay, sent := l.sending(number)
	if sent && !replay.To.SameTopic(landed) {
		landed = *replay.To
	}
	superseded := l.State == Replaying && number < l.ReplayNumber
	l.arrive(number, landed, now)

	if a.Failure != l.Failure() {
		content := *l.Content
		content.Failures = append(slices.Clip(content.Failures), a.Failure)
		l.Content, l.Size = &content, l.Size+a.Failure.size()
	}
	l.Group, l.FingerprintVersion = a.Group, a.FingerprintVersion
	l.record(Event{
		Kind: EventReturned, At: now, By: a.PushedBy, ReplayNumber: number, Job: replay.Job,
		Source: new(a.Source), Identity: new(a.Identity), Failure: len(l.Failures) - 1,
	})
	if l.State != Dropped && !superseded {
		l.State, l.Lease = Open, nil
	}
	return nil
}

// LinkFor returns the link for a letter that one of this letter's replays led to.
func (l *Letter) LinkFor(number int) *Link {
	if l.State == Purged {
		last := *cmp.Or(l.Link, &Link{Attempts: 1})
		last.ID, last.ReplayNumber = l.ID, number
		return &last
	}
	replay, _ := l.sending(number)
	link := &Link{ID: l.ID, ReplayNumber: number, Attempts: l.Attempts(), Group: l.Group, Job: replay.Job}
	if _, counted := l.landing(number); !counted {
		link.Attempts++
	}
	return link
}

// Alias returns an identity under which the letter can be found once the event is stored.
func (e Event) Alias() (Identity, bool) {
	switch {
	case e.Kind == EventReturned:
		return *e.Identity, true
	case e.Kind == EventReplayed && e.To.IsExact():
		return LandingIdentity(*e.To), true
	default:
		return Identity{}, false
	}
}
