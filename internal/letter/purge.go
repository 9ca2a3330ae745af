package letter

import (
	"errors"
	"fmt"
)

// Purged is the state of what is left of a purged letter: its id, and the identities that keep a
// source from bringing it back. Nothing selects it but an export of the whole store.
const Purged State = "purged"

// ErrPurged means that the letter was there, and that its content has been removed.
var ErrPurged = errors.New("the letter has been purged")

// CanPurge reports why a letter must not be purged, if it must not.
func (s *Status) CanPurge() error {
	if s.State != Replayed && s.State != Dropped {
		return fmt.Errorf("%w: the letter is %s, and can be purged only when it is replayed or dropped", ErrWrongState, s.State)
	}
	return nil
}

// Purge leaves nothing of a whole letter but the identities of the records that it was read from,
// and the link for a letter that its last replay may lead to.
func (l *Letter) Purge(now Instant) error {
	if err := l.CanPurge(); err != nil {
		return err
	}
	remains := Status{State: Purged, Mark: l.Mark, ChangedAt: now, Remains: []Identity{l.Identity}}
	if l.Replays > 0 {
		// A replay may yet come back, and must count against its job and its attempts.
		remains.Link = l.LinkFor(l.ReplayNumber - 1)
	}
	if l.Damaged {
		remains.Remains[0] = unknownIdentity(l.Mark)
	}
	for _, e := range l.Events {
		if e.Kind == EventReturned {
			remains.Remains = append(remains.Remains, *e.Identity)
		}
	}
	l.Status, l.Content = remains, nil
	return nil
}

// Revive puts an archived letter back in the place of its remains. A retention counts from now.
func (l *Letter) Revive(archived *Letter, now Instant) error {
	if l.State != Purged {
		return fmt.Errorf("%w: the letter is %s", ErrWrongState, l.State)
	}
	l.Status, l.Content, l.ChangedAt = archived.Status, archived.Content, now
	return nil
}
