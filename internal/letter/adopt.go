package letter

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
)

var groupID = regexp.MustCompile(`^[0-9a-f]{16}$`)

// Adopt checks a letter that was read from a file, and works out what follows from the rest of it.
// It keeps the id as a wish.
func (l *Letter) Adopt() error {
	if l.State == Purged {
		if len(l.Remains) == 0 {
			return errors.New("a purged letter needs its remains")
		}
		l.Status, l.Content = Status{State: Purged, Mark: l.Mark, ChangedAt: l.ChangedAt, Remains: l.Remains, Link: l.Link}, nil
		return nil
	}
	if err := l.checkParts(); err != nil {
		return err
	}
	for i, e := range l.Events {
		if err := l.checkEvent(e); err != nil {
			return fmt.Errorf("event %d: %w", i+1, err)
		}
	}
	if l.Damaged {
		l.Identity = unknownIdentity(l.Mark)
	}
	l.KeyDigest, l.Size, l.Remains, l.ImportedCreatedAt = digestKey(l.Record.Key), l.size(), nil, l.CreatedAt
	return nil
}

func (l *Letter) checkParts() error {
	names := []string{l.Source.Endpoint, l.Source.Topic, l.Origin.Endpoint, l.Origin.Topic, l.Origin.Service, l.UUID}
	switch {
	case !slices.Contains(States, l.State):
		return errors.New("state must be open, replaying, replayed or dropped")
	case l.Content == nil || l.Identity == Identity{} && !l.Damaged:
		return errors.New("identity is missing; a letter that was never exported is pushed, not imported")
	case len(l.Failures) == 0:
		return errors.New("failures is empty")
	case !groupID.MatchString(l.Group):
		return errors.New("group must be 16 hexadecimal digits")
	case slices.ContainsFunc(names, func(name string) bool { return len(name) > MaxNameLength }):
		return fmt.Errorf("a name is longer than %d bytes", MaxNameLength)
	case l.ReplayNumber < 1 || l.Replays < 0 || l.Link != nil && l.Link.Attempts < 0:
		return errors.New("replayNumber must be 1 or more, and no count negative")
	case (l.State == Replaying) != (l.Lease != nil):
		return errors.New("a letter has a lease when it is replaying, and only then")
	case l.Lease != nil && !l.hasEdit(l.Lease.Edit):
		return errors.New("the lease names an edit that is not there")
	default:
		return nil
	}
}

func (l *Letter) checkEvent(e Event) error {
	switch {
	case !slices.Contains(EventKinds, e.Kind):
		return errors.New("its kind is not known")
	case e.Kind == EventReplayed && e.To == nil:
		return errors.New(`it lacks "to"`)
	case e.Kind == EventReturned && e.Identity == nil:
		return errors.New(`it lacks "identity"`)
	case !l.hasEdit(e.Edit) || !l.Damaged && (e.Failure < 0 || e.Failure >= len(l.Failures)):
		return errors.New("it names an edit or a failure that is not there")
	default:
		return nil
	}
}

func (c *Content) hasEdit(number int) bool { return c.Damaged || number >= 0 && number <= len(c.Edits) }
