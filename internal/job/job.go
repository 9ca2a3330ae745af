// Package job replays, drops, restores and purges many letters. A job is a document in the store.
// Whichever process holds its lease moves it on, one batch at a time.
package job

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/retry"
	"github.com/redrive/redrive/internal/search"
	"github.com/redrive/redrive/internal/store"
)

var (
	// ErrNotFound means that no job has the id.
	ErrNotFound = errors.New("no such job")
	// ErrWrongState means that the job's state does not allow the change.
	ErrWrongState = errors.New("wrong state")
	// ErrInvalid means that the parts of a request do not go together.
	ErrInvalid = errors.New("the job is not valid")
	// ErrKeyReused means that an idempotency key came again with another request.
	ErrKeyReused = errors.New("the idempotency key was already used for a different job")
	// ErrTooMany means that no further job can be under way.
	ErrTooMany = fmt.Errorf("%d jobs are planning or running; wait for one to end, or cancel one", maxActive)
)

// Action is what a job does to each letter.
type Action string

// The actions.
const (
	Replay  Action = "replay"
	Drop    Action = "drop"
	Restore Action = "restore"
	Purge   Action = "purge"
)

var moves = map[Action]retry.Move{Drop: retry.Drop, Restore: retry.Restore, Purge: retry.Purge}

// part is how much of a letter the action needs.
func (a Action) part() store.Part {
	if move, isMove := moves[a]; isMove {
		return move.Part
	}
	return store.Whole
}

// State is where a job stands.
type State string

// The states of a job.
const (
	Planning  State = "planning"
	Planned   State = "planned"
	Running   State = "running"
	Paused    State = "paused"
	Done      State = "done"
	Cancelled State = "cancelled"
)

// isActive reports whether the job needs a runner.
func (s State) isActive() bool { return s == Planning || s == Running }

// Spec is what was asked for.
type Spec struct {
	Action Action `json:"action"`
	// Select is nil for a job over a list of ids.
	Select *search.Selection `json:"select,omitempty"`
	// Undo narrows the selection to the letters that a job has dealt with. Its id alone may have been another job's too.
	Undo   letter.Job `json:"undo,omitzero"`
	Reason string     `json:"reason,omitempty"`
	// Rate is the most letters a second. Zero is no limit.
	Rate float64 `json:"rate,omitempty"`

	To     *retry.Destination `json:"to,omitempty"`
	Force  bool               `json:"force,omitempty"`
	Repair retry.Repair       `json:"repair,omitzero"`
	Canary *CanarySpec        `json:"canary,omitempty"`
}

// Job is a request, and how far it has come.
type Job struct {
	letter.Job
	Spec
	// Start says that it runs as soon as it is planned.
	Start bool   `json:"start,omitempty"`
	By    string `json:"by,omitempty"`
	State State  `json:"state"`
	// Why says what paused or cancelled it.
	Why string `json:"why,omitempty"`

	CreatedAt letter.Instant `json:"createdAt"`
	StartedAt letter.Instant `json:"startedAt,omitempty"`
	EndedAt   letter.Instant `json:"endedAt,omitempty"`
	// StartedBy is who the letters' histories name.
	StartedBy string `json:"startedBy,omitempty"`

	Lease    lease `json:"lease,omitzero"`
	Progress `json:"progress"`
}

// Progress is the part of a job that only its runner changes.
type Progress struct {
	Total   int64 `json:"total"`
	Done    int64 `json:"done"`
	Failed  int64 `json:"failed"`
	Skipped int64 `json:"skipped"`

	// Scan, Cursor and IDsPlanned say how far planning has come.
	Scan       search.Progress `json:"scan,omitzero"`
	Cursor     string          `json:"cursor,omitempty"`
	IDsPlanned int             `json:"idsPlanned,omitempty"`

	Backlog backlog `json:"backlog,omitzero"`
	// Results counts the chunks of results.
	Results int `json:"results,omitempty"`
	// NotBefore holds the next batch back, for the rate or after an outage.
	NotBefore letter.Instant `json:"notBefore,omitempty"`
	Outages   int            `json:"outages,omitempty"`
	// Waiting says what a running job waits for, if that is not its rate.
	Waiting string `json:"waiting,omitempty"`
	Stage   Stage  `json:"stage,omitzero"`
}

// Pending counts the letters that have no result.
func (p *Progress) Pending() int64 { return p.Total - p.Done - p.Failed - p.Skipped }

// compiled is a spec that is ready for use.
type compiled struct {
	matcher *search.Matcher
	request retry.Request
}

func (s *Spec) compile() (c compiled, err error) {
	c.request = retry.Request{To: s.To, Force: s.Force}
	if c.request.Repair, err = s.Repair.Check(); err == nil && s.Select != nil {
		c.matcher, err = s.Select.Compile()
	}
	return c, err
}

// check also fills in the one state that a restore can mean.
func (s *Spec) check(ids []letter.ID) error {
	c, err := s.compile()
	switch {
	case err != nil:
		return err
	case (s.Select == nil) == (len(ids) == 0):
		return fmt.Errorf(`%w: give either "select" or "ids"; "select": {} is every open letter`, ErrInvalid)
	case s.Action != Replay && (s.To != nil || s.Force || c.request.Repair != nil || s.Canary != nil):
		return fmt.Errorf("%w: a destination, force, a repair and a canary are for a replay, not a %s", ErrInvalid, s.Action)
	case s.Select == nil || s.Select.State != "":
	case s.Action == Restore:
		s.Select.State = letter.Dropped
	case s.Action == Purge:
		return fmt.Errorf("%w: a purge removes replayed or dropped letters; say which in select.state, or all for both", ErrInvalid)
	}
	return nil
}

// redact keeps a job that has ended from quoting its letters, which a purge would not reach here.
// Their histories show the repair.
func (s *Spec) redact() {
	if s.Repair = (retry.Repair{}); s.Select != nil {
		s.Select = new(s.Select.Redacted())
	}
}

// Command is something that a person does to a job.
type Command string

// The commands.
const (
	Start  Command = "start"
	Pause  Command = "pause"
	Resume Command = "resume"
	Cancel Command = "cancel"
)

var transitions = map[Command]struct {
	from []State
	to   State
}{
	Start:  {[]State{Planning, Planned}, Running},
	Pause:  {[]State{Running}, Paused},
	Resume: {[]State{Paused}, Running},
	Cancel: {[]State{Planning, Planned, Running, Paused}, Cancelled},
}

// obey reports whether the command changed anything. Repeating one is no error.
func (j *Job) obey(command Command, action letter.Action) (changed bool, err error) {
	t := transitions[command]
	switch {
	case j.State == t.to, command == Start && j.Start && (j.State == Planning || j.State == Done):
		return false, nil
	case !slices.Contains(t.from, j.State):
		return false, fmt.Errorf("%w: the job is %s, so it cannot %s", ErrWrongState, j.State, command)
	case command == Start:
		if j.Start, j.StartedBy = true, action.By; j.State == Planning {
			return true, nil
		}
	}
	why := ""
	if t.to != Running {
		why = string(t.to) + " by request"
		if action.Reason != "" {
			why += ": " + action.Reason
		}
	}
	j.enter(t.to, why, action.At)
	return true, nil
}

func (j *Job) enter(state State, why string, now letter.Instant) {
	j.State, j.Why = state, why
	switch {
	case state == Running && j.StartedAt == 0:
		j.StartedAt = now
	case state == Done, state == Cancelled:
		j.EndedAt = now
	}
}

// A runner renews its lease well before it ends. After a crash the job waits this long.
const leaseLength = 10 * time.Second

type lease struct {
	Token uint64         `json:"token"`
	Until letter.Instant `json:"until"`
}

// isHeld ignores a lease from a clock that was far ahead.
func (l lease) isHeld(now letter.Instant) bool {
	return now < l.Until && l.Until < now.Add(6*leaseLength)
}
