package retry

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue"
	"github.com/redrive/redrive/internal/store"
)

const (
	settleTimeout = 15 * time.Second
	// A lease outlasts its send by this much: a claim, the recording of the result, and clocks that differ.
	leaseMargin = 3 * settleTimeout
)

// ErrNotSent means that the destination refused a replay or did not confirm it. The letter is open.
var ErrNotSent = errors.New("the destination did not confirm the replay")

// Request says how to replay.
type Request struct {
	Actor
	// To overrides the origin and the routes.
	To *Destination
	// Force allows a letter that was already replayed, and a compacted topic.
	Force bool
	// Value, unless it is nil, is sent in place of the letter's own, which is kept.
	Value []byte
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
	outcomes, err := h.Replay(ctx, []*letter.Letter{l}, request)
	if err != nil {
		return nil, err
	}
	return outcomes[0].Letter, outcomes[0].Err
}

// attempt follows one letter through claim, send and settlement.
type attempt struct {
	*Outcome
	resolved
	lease   letter.Lease
	receipt queue.Receipt
}

// Replay sends whole letters, in order, and returns an outcome for each. An error means that the
// store failed; the letters that it leaves replaying open again when their leases run out.
func (h *Handler) Replay(ctx context.Context, letters []*letter.Letter, request Request) ([]Outcome, error) {
	// A caller who hangs up must not leave a letter half replayed.
	ctx = context.WithoutCancel(ctx)
	outcomes := make([]Outcome, len(letters))
	var attempts []*attempt
	var patience time.Duration
	for i, l := range letters {
		a := &attempt{Outcome: &outcomes[i]}
		if a.Letter, a.Err = l, l.CanReplay(request.Force); a.Err == nil {
			a.resolved, a.Err = h.Resolver.resolve(&l.Status, request.To)
		}
		if a.Err == nil {
			attempts, patience = append(attempts, a), max(patience, a.target.Patience())
		}
	}
	for _, a := range attempts {
		a.lease = letter.NewLease(h.action(request.Actor), a.to, patience+leaseMargin)
	}

	attempts, err := h.update(ctx, attempts, func(a *attempt, l *letter.Letter) error {
		a.lease.Edit = l.AddEdit(request.Value)
		return l.Claim(a.lease, request.Force)
	})
	if err != nil {
		return nil, err
	}
	h.send(ctx, attempts, request.Force)
	if _, err := h.update(ctx, attempts, h.settle); err != nil {
		return nil, fmt.Errorf("the replay may have been sent, but that could not be recorded: %w", err)
	}
	sent := 0
	for _, a := range attempts {
		if a.Err = a.result(); a.Err == nil {
			sent++
		}
	}
	if len(attempts) > 0 {
		h.Log.Info("replayed letters", "first", attempts[0].Letter.ID, "sent", sent, "failed", len(attempts)-sent, "by", request.By)
	}
	return outcomes, nil
}

// update returns the attempts whose letters took the change.
func (h *Handler) update(ctx context.Context, attempts []*attempt, apply func(*attempt, *letter.Letter) error) ([]*attempt, error) {
	ctx, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	changes := make([]*store.Change, len(attempts))
	for i, a := range attempts {
		changes[i] = &store.Change{Letter: a.Letter, Apply: func(l *letter.Letter) error { return apply(a, l) }}
	}
	if err := h.Store.Update(ctx, changes); err != nil {
		return nil, err
	}
	var changed []*attempt
	for i, a := range attempts {
		if a.Letter, a.Err = changes[i].Letter, changes[i].Err; a.Err == nil {
			changed = append(changed, a)
		}
	}
	return changed, nil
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
	if errors.Is(a.receipt.Err, queue.ErrNeedsForce) {
		return l.Unclaim(a.lease.Token, h.now())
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

// result is nil when the destination has the record, even if the letter came back, or its lease ran
// out, before that was recorded. The letter's state and history tell the rest.
func (a *attempt) result() error {
	switch err := a.receipt.Err; {
	case err == nil:
		return nil
	case errors.Is(err, queue.ErrNeedsForce):
		return err
	default:
		return fmt.Errorf("%w: %w", ErrNotSent, err)
	}
}
