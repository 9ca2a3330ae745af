package letter

import "fmt"

// A reporter that sends no header and no coordinates knows a letter by a UUID, which it computes from
// what it reports. The first letter to be reported so has that UUID; later ones have only their ids.

// UUIDIdentity finds the letter that has a UUID.
func UUIDIdentity(uuid string) Identity {
	return fields(nil).text("uuid").text(uuid).sum()
}

// Identities lists what a new letter can be found by. It is stored only if the first is not taken.
func (l *Letter) Identities() []Identity {
	if l.State == Purged {
		return l.Remains
	}
	identities := []Identity{l.Identity}
	if l.UUID != "" {
		identities = []Identity{UUIDIdentity(l.UUID), l.Identity}
	}
	for _, e := range l.Events {
		if alias, found := e.Alias(); found {
			identities = append(identities, alias)
		}
	}
	return identities
}

// IsReportedAgain reports whether an arrival repeats the letter's report after a replay.
// Different reports can have one UUID, so it compares them.
func (l *Letter) IsReportedAgain(a *Arrival) bool {
	return (l.State == Replayed || l.State == Replaying) && len(l.Events) < maxEventsToJoin &&
		l.Origin == a.Origin && l.Failures[0] == a.Failure && l.HoldsMessage(a.Record)
}

// Reopen joins a repeated report to the letter, as the return of its last replay.
func (l *Letter) Reopen(a *Arrival, now Instant) error {
	if !l.HasJoined(a) && !l.IsReportedAgain(a) {
		return fmt.Errorf("%w: the letter is %s", ErrWrongState, l.State)
	}
	number := l.ReplayNumber
	if l.State == Replayed {
		number--
	}
	if err := l.Return(a, number, now); err != nil {
		return err
	}
	// The next replay is for this report, so it needs this one's wrapping and headers.
	content := *l.Content
	content.Envelope, content.Record.Headers = a.Envelope, a.Record.Headers
	l.Content, l.Size = &content, content.size()
	return nil
}
