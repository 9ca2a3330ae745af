package letter

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

// State is where a letter stands.
type State string

// The states of a letter.
const (
	Open      State = "open"
	Replaying State = "replaying"
	Replayed  State = "replayed"
	Dropped   State = "dropped"
)

// States lists every state.
var States = []State{Open, Replaying, Replayed, Dropped}

var (
	// ErrWrongState means that the letter's state does not allow the change.
	ErrWrongState = errors.New("wrong state")
	// ErrNotIntact means that a replay would not send the message that failed.
	ErrNotIntact = errors.New("the letter does not hold its message")
	// ErrDoneByJob means that the job which asks for a change has made it before.
	ErrDoneByJob = errors.New("the job has dealt with the letter")
	// ErrLeaseLost means that the lease ran out, or that the letter came back meanwhile.
	ErrLeaseLost = errors.New("the lease on the letter has ended")

	errLeaseHolds = fmt.Errorf("%w: the letter has no expired lease", ErrWrongState)
)

// Lease is the right to send a letter and to record the result.
type Lease struct {
	Token  uint64  `cbor:"1,keyasint" json:"token"`
	Until  Instant `cbor:"2,keyasint" json:"until"`
	To     Place   `cbor:"3,keyasint" json:"to"`
	Action Action  `cbor:"4,keyasint" json:"action"`
	Edit   int     `cbor:"5,keyasint,omitempty" json:"edit,omitzero"`
}

// NewLease makes a lease for one send to a destination.
func NewLease(action Action, to Place, length time.Duration) Lease {
	return Lease{
		Token:  rand.Uint64(), //nolint:gosec // It must differ, not be secret.
		Until:  action.At.Add(length),
		To:     to,
		Action: action,
	}
}

// CanReplay reports why a letter must not be replayed, if it must not. Only its content can show damage.
func (l *Letter) CanReplay(force bool, job Job) error {
	switch err := l.canClaim(force, job); {
	case err != nil:
		return err
	case l.Content != nil && l.Damaged:
		return fmt.Errorf("%w: %s", ErrNotIntact, l.Problem)
	case l.Altered && !force && l.Content == nil:
		return fmt.Errorf("%w; force sends it as it is", ErrNotIntact)
	case l.Altered && !force:
		return fmt.Errorf("%w: %s; force sends it as it is", ErrNotIntact, l.Problem)
	default:
		return nil
	}
}

func (s *Status) canClaim(force bool, job Job) error {
	switch {
	case job != Job{} && s.DoneBy(job):
		return ErrDoneByJob
	case s.State == Open, s.State == Replayed && force:
		return nil
	case s.State == Replaying && job != Job{} && s.Lease.Action.Job == job:
		// A job has one runner, so the last one died. Waiting for its lease would let later letters overtake.
		return nil
	case s.State == Purged:
		return ErrPurged
	case s.State == Replayed:
		return fmt.Errorf("%w: the letter was already replayed; only a forced replay sends it again", ErrWrongState)
	case s.State == Dropped:
		return fmt.Errorf("%w: the letter is dropped; restore it first", ErrWrongState)
	default:
		return fmt.Errorf("%w: the letter is being replayed", ErrWrongState)
	}
}

// Claim starts a replay. After a failed send the number stays, so that a consumer can tell a
// resend, unless the destination or the edit is another one.
func (s *Status) Claim(lease Lease, force bool) error {
	if err := s.canClaim(force, lease.Action.Job); err != nil {
		return err
	}
	if last, sent := s.sending(s.ReplayNumber); sent && (!last.To.SameTopic(lease.To) || last.Edit != lease.Edit) {
		s.ReplayNumber++
	}
	s.State, s.Lease, s.ChangedAt = Replaying, &lease, lease.Action.At
	return nil
}

// Confirm records that the destination has the message.
func (s *Status) Confirm(token uint64, landed Place, now Instant) error {
	if !s.holds(token, now) {
		return ErrLeaseLost
	}
	s.arrive(s.ReplayNumber, landed, now)
	s.State, s.Lease = Replayed, nil
	return nil
}

// Fail records that the send failed or timed out, and opens the letter again.
func (s *Status) Fail(token uint64, cause string, now Instant) error {
	if !s.holds(token, now) {
		return ErrLeaseLost
	}
	s.release(EventReplayFailed, cause, now)
	return nil
}

// Standing is what a claim changes.
type Standing struct {
	state          State
	lease          *Lease
	changedAt      Instant
	number, events int
}

// Standing is for Unclaim.
func (s *Status) Standing() Standing {
	return Standing{s.State, s.Lease, s.ChangedAt, s.ReplayNumber, len(s.Events)}
}

// Unclaim puts a letter that was not sent after all back as it stood before the claim.
func (s *Status) Unclaim(token uint64, before Standing, now Instant) error {
	switch {
	case !s.holds(token, now):
		return ErrLeaseLost
	case len(s.Events) > before.events:
		// An earlier replay has come back meanwhile.
		s.State, s.Lease = Open, nil
	default:
		s.State, s.Lease, s.ChangedAt, s.ReplayNumber = before.state, before.lease, before.changedAt, before.number
	}
	return nil
}

// Reclaim opens a letter whose lease has run out.
func (s *Status) Reclaim(now Instant) error {
	if s.Lease == nil || now <= s.Lease.Until {
		return errLeaseHolds
	}
	s.release(EventLeaseExpired, "", now)
	return nil
}

// Drop closes an open letter without sending it.
func (s *Status) Drop(action Action) error { return s.move(Open, Dropped, EventDropped, action) }

// Restore opens a dropped letter.
func (s *Status) Restore(action Action) error { return s.move(Dropped, Open, EventRestored, action) }

func (s *Status) move(from, to State, kind EventKind, action Action) error {
	if action.Job != (Job{}) && s.DoneBy(action.Job) {
		return ErrDoneByJob
	}
	if s.State != from {
		return fmt.Errorf("%w: the letter is %s, and can be %s only when it is %s", ErrWrongState, s.State, kind, from)
	}
	s.State = to
	s.record(Event{Kind: kind, At: action.At, By: action.By, Reason: action.Reason, Job: action.Job})
	return nil
}

func (s *Status) holds(token uint64, now Instant) bool {
	return s.Lease != nil && s.Lease.Token == token && now <= s.Lease.Until
}

func (s *Status) release(kind EventKind, cause string, now Instant) {
	event, _ := s.sending(s.ReplayNumber)
	event.Kind, event.At, event.Error = kind, now, cause
	s.record(event)
	s.State, s.Lease = Open, nil
}

// arrive counts a replay once, whether a confirmation or a return is the first to tell of it.
func (s *Status) arrive(number int, landed Place, now Instant) {
	if _, counted := s.landing(number); counted {
		return
	}
	sent, _ := s.sending(number)
	s.record(Event{Kind: EventReplayed, At: now, By: sent.By, Reason: sent.Reason, Job: sent.Job, ReplayNumber: number, To: &landed, Edit: sent.Edit})
	s.Replays++
	s.ReplayNumber = max(s.ReplayNumber, number+1)
}

func (s *Status) landing(number int) (Event, bool) {
	return s.lastEvent(func(e Event) bool { return e.Kind == EventReplayed && e.ReplayNumber == number })
}

// sending says who sent a replay, where and with which edit, whether or not it is known to have arrived.
func (s *Status) sending(number int) (Event, bool) {
	if lease := s.Lease; lease != nil && number == s.ReplayNumber {
		action := lease.Action
		return Event{By: action.By, Reason: action.Reason, Job: action.Job, ReplayNumber: number, To: &lease.To, Edit: lease.Edit}, true
	}
	return s.lastEvent(func(e Event) bool { return e.To != nil && e.ReplayNumber == number })
}
