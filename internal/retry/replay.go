package retry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/store"
)

const (
	// A batch goes in stages, so that claiming, sending and recording overlap. Only one is sent at a time.
	stageLength = 1024

	settleTimeout = 15 * time.Second
	// A lease outlasts its send by this much: a claim, the recording of the result, and clocks that differ.
	leaseMargin = 3 * settleTimeout
)

// ErrNotSent means that the destination refused a replay or did not confirm it. The letter is open.
var ErrNotSent = errors.New("the destination did not confirm the replay")

var errChanged = fmt.Errorf("%w: the letter changed meanwhile", letter.ErrWrongState)

// Request says how to replay.
type Request struct {
	Actor
	// To overrides the origin and the routes.
	To *Destination
	// Force allows a letter that was already replayed, and a compacted topic.
	Force bool
	// Repair may be nil.
	Repair *Repairer
	// OnlyAsRead leaves a letter that has changed since the caller read it and decided on it.
	OnlyAsRead bool
}

// Describe says in a few words what is unusual about the request.
func (r Request) Describe() string {
	var parts []string
	if r.To != nil {
		parts = append(parts, "to "+strings.Trim(r.To.Endpoint+"/"+r.To.Topic, "/"))
	}
	if r.Force {
		parts = append(parts, "forced")
	}
	if r.Repair != nil {
		parts = append(parts, "repaired")
	}
	return strings.Join(parts, "; ")
}

// AuditEntry starts the entry for a replay.
func (r Request) AuditEntry(action letter.Action) *store.AuditEntry {
	entry := store.NewAuditEntry("replay", action)
	entry.Detail = r.Describe()
	return entry
}

// Outcome is what became of one letter.
type Outcome struct {
	Letter *letter.Letter
	Err    error
}

// ReplayOne replays a letter by id.
func (h *Handler) ReplayOne(ctx context.Context, id letter.ID, request Request) (*letter.Letter, error) {
	l, err := h.Store.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	entry := request.AuditEntry(h.Action(request.Actor))
	entry.Letter = id
	outcomes, err := h.replay(ctx, []*letter.Letter{l}, request, entry)
	if err != nil {
		return nil, err
	}
	h.Log.Info("replayed a letter", "id", id, "sent", outcomes[0].Err == nil, "by", request.By)
	return outcomes[0].Letter, outcomes[0].Err
}

// plan is what a replay sends, and where.
type plan struct {
	resolved
	edit *letter.Record
}

func (h *Handler) plan(l *letter.Letter, request Request, known resolutions) (p plan, err error) {
	if err := l.CanReplay(request.Force, request.Job); err != nil {
		return p, err
	}
	if p.resolved, err = h.Resolver.resolve(&l.Status, request.To, known); err != nil {
		return p, err
	}
	// The origin partition is the old key's.
	if p.edit, err = request.Repair.edit(l, h.Formats); p.edit != nil && !letter.SameBytes(p.edit.Key, l.Record.Key) {
		p.to.Partition = letter.Unknown
	}
	return p, err
}

// attempt follows one letter through claim, send and settlement.
type attempt struct {
	*Outcome
	plan
	before  letter.Standing
	lease   letter.Lease
	receipt queue.Receipt
}

// Replay sends whole letters, those of each partition in order, and returns an outcome for each. An error means that the
// store failed: the outcomes still say what was sent, and any letters that are left replaying open again when their leases run out.
// The caller keeps the audit log.
func (h *Handler) Replay(ctx context.Context, letters []*letter.Letter, request Request) ([]Outcome, error) {
	return h.replay(ctx, letters, request, nil)
}

func (h *Handler) replay(ctx context.Context, letters []*letter.Letter, request Request, audit *store.AuditEntry) ([]Outcome, error) {
	// A caller who hangs up must not leave a letter half replayed.
	ctx = context.WithoutCancel(ctx)
	outcomes := make([]Outcome, len(letters))
	var attempts []*attempt
	var patience time.Duration
	known := resolutions{}
	for i, l := range letters {
		a := &attempt{Outcome: &outcomes[i], receipt: queue.Receipt{Err: queue.ErrUntried}}
		a.Letter = l
		if a.plan, a.Err = h.plan(l, request, known); a.Err == nil {
			attempts, patience = append(attempts, a), max(patience, a.target.Patience())
		}
	}
	if len(attempts) > stageLength {
		// A stage is claimed while the one before it is being sent.
		patience *= 2
		// Order matters only within a partition, and a stage of few partitions touches fewer brokers and index entries.
		slices.SortStableFunc(attempts, func(a, b *attempt) int { return cmp.Compare(a.to.Partition, b.to.Partition) })
	}
	var stopped atomic.Bool
	var work errgroup.Group
	claimed := make(chan []*attempt)
	work.Go(func() (err error) {
		defer close(claimed)
		for stage := range slices.Chunk(attempts, stageLength) {
			if stopped.Load() {
				for _, a := range stage {
					a.Err = queue.ErrUntried
				}
				continue
			}
			// A claim that failed may be stored, in some shards or all. It is given back, or it would cost an attempt.
			if stage, err = h.claim(ctx, stage, request, patience+leaseMargin, audit); err != nil {
				stopped.Store(true)
			}
			claimed <- stage
		}
		return err
	})
	for stage := range claimed {
		if !stopped.Load() {
			h.send(ctx, stage, request.Force)
		}
		if slices.ContainsFunc(stage, (*attempt).mustGoAgain) {
			stopped.Store(true)
		}
		work.Go(func() error { return h.settleAll(ctx, stage) })
	}
	return outcomes, work.Wait()
}

func (h *Handler) claim(ctx context.Context, attempts []*attempt, request Request, length time.Duration, audit *store.AuditEntry) ([]*attempt, error) {
	action := h.Action(request.Actor)
	return h.update(ctx, attempts, audit, func(a *attempt, l *letter.Letter) error {
		if request.OnlyAsRead && l.Version != a.Letter.Version {
			return errChanged
		}
		a.before, a.lease = l.Standing(), letter.NewLease(action, a.to, length)
		a.lease.Edit = l.AddEdit(a.edit)
		return l.Claim(a.lease, request.Force)
	})
}

func (h *Handler) settleAll(ctx context.Context, attempts []*attempt) error {
	_, err := h.update(ctx, attempts, nil, h.settle)
	for _, a := range attempts {
		a.Err = a.result()
	}
	if err != nil && slices.ContainsFunc(attempts, func(a *attempt) bool { return !a.wasHeldBack() }) {
		return fmt.Errorf("the replay may have been sent, but that could not be recorded: %w", err)
	}
	return err
}

// update returns the attempts whose letters took the change or, after an error, may have.
func (h *Handler) update(ctx context.Context, attempts []*attempt, audit *store.AuditEntry, apply func(*attempt, *letter.Letter) error) ([]*attempt, error) {
	ctx, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	changes := make([]*store.Change, len(attempts))
	for i, a := range attempts {
		changes[i] = &store.Change{Letter: a.Letter, Audit: audit, Apply: func(l *letter.Letter) error { return apply(a, l) }}
	}
	err := h.Store.Update(ctx, changes)
	var changed []*attempt
	for i, a := range attempts {
		if a.Letter, a.Err = changes[i].Letter, changes[i].Err; a.Err == nil {
			changed = append(changed, a)
		}
	}
	return changed, err
}

func (h *Handler) send(ctx context.Context, attempts []*attempt, force bool) {
	byEndpoint := map[string][]*attempt{}
	for _, a := range attempts {
		byEndpoint[a.to.Endpoint] = append(byEndpoint[a.to.Endpoint], a)
	}
	var sending sync.WaitGroup
	for _, attempts := range byEndpoint {
		sending.Go(func() {
			records := make([]queue.Outgoing, len(attempts))
			for i, a := range attempts {
				records[i] = queue.Outgoing{
					Record: h.Formats.Replay(a.Letter), Letter: a.Letter,
					Topic: a.to.Topic, Partition: a.to.Partition, Partitioner: a.partitioner, Force: force,
				}
			}
			target := attempts[0].target
			ctx, cancel := context.WithTimeout(ctx, target.Patience())
			defer cancel()
			for i, receipt := range target.Send(ctx, records) {
				attempts[i].receipt = receipt
			}
		})
	}
	sending.Wait()
}

func (h *Handler) settle(a *attempt, l *letter.Letter) error {
	// Too late to record the result, so do what the next pass would, and show the letter as it is.
	if l.Reclaim(h.now()) == nil {
		return nil
	}
	if a.wasHeldBack() {
		return l.Unclaim(a.lease.Token, a.before, h.now())
	}
	if a.receipt.Err != nil {
		return l.Fail(a.lease.Token, a.receipt.Err.Error(), h.now())
	}
	landed := a.to
	landed.Partition, landed.Offset = a.receipt.Partition, a.receipt.Offset
	err := l.Confirm(a.lease.Token, landed, h.now())
	if err == nil && a.receipt.Note != "" {
		l.Annotate(a.receipt.Note)
	}
	return err
}

// mustGoAgain reports whether a later letter would overtake this one.
func (a *attempt) mustGoAgain() bool {
	return errors.Is(a.receipt.Err, queue.ErrOutage) || errors.Is(a.receipt.Err, queue.ErrUntried)
}

func (a *attempt) wasHeldBack() bool {
	return errors.Is(a.receipt.Err, queue.ErrNeedsForce) || errors.Is(a.receipt.Err, queue.ErrUntried)
}

// result is nil when the destination has the record, even if the letter came back, or its lease ran
// out, before that was recorded. The letter's state and history tell the rest.
func (a *attempt) result() error {
	switch err := a.receipt.Err; {
	case err == nil:
		return nil
	case a.wasHeldBack():
		return err
	default:
		return fmt.Errorf("%w: %w", ErrNotSent, err)
	}
}
