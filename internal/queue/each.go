package queue

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/redrive/redrive/internal/letter"
)

// StartWindow is how long a target that sends one record at a time goes on starting sends.
// Its patience is this and one record's timeout, so that no record is cut short by those before it.
const StartWindow = 2 * time.Second

// InTurn sends records one at a time. It leaves the rest untried after an outage, or after StartWindow.
func InTurn(records []Outgoing, send func(Outgoing) (note string, err error)) []Receipt {
	receipts := make([]Receipt, len(records))
	start, stopped := time.Now(), false
	for i, record := range records {
		receipt := &receipts[i]
		if *receipt = (Receipt{Partition: letter.Unknown, Offset: letter.Unknown, Err: ErrUntried}); stopped {
			continue
		}
		receipt.Note, receipt.Err = send(record)
		if failure, isNetwork := errors.AsType[*net.OpError](receipt.Err); isNetwork && failure.Op == "dial" {
			receipt.Err = Outage(receipt.Err)
		}
		stopped = errors.Is(receipt.Err, ErrOutage) || time.Since(start) >= StartWindow
	}
	return receipts
}

// OneByOne is a Target that has no topics, and takes one record at a time.
type OneByOne struct {
	Deliver func(context.Context, Outgoing) error
	// Timeout is for each record.
	Timeout time.Duration
}

// Permits implements Target.
func (OneByOne) Permits(string) error { return nil }

// Patience implements Target.
func (t OneByOne) Patience() time.Duration { return t.Timeout + StartWindow }

// Send implements Target.
func (t OneByOne) Send(ctx context.Context, records []Outgoing) []Receipt {
	return InTurn(records, func(record Outgoing) (string, error) { return "", t.deliver(ctx, record) })
}

// deliver may be running an embedding program's code, which can panic, or ignore its context.
func (t OneByOne) deliver(ctx context.Context, record Outgoing) error {
	ctx, cancel := context.WithTimeout(ctx, t.Timeout)
	defer cancel()
	done := make(chan error, 1)
	go func() {
		defer func() {
			if value := recover(); value != nil {
				done <- fmt.Errorf("panic: %v", value)
			}
		}()
		done <- t.Deliver(ctx, record)
	}()
	select {
	case err := <-done:
		if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() == nil {
			return err
		}
	case <-ctx.Done():
	}
	return fmt.Errorf("no answer within %v", t.Timeout)
}
