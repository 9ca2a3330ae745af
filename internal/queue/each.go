package queue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redrive/redrive/internal/letter"
)

// OneByOne is a Target that has no topics, and takes one record at a time.
type OneByOne struct {
	Deliver func(context.Context, Outgoing) error
	// Timeout is for each record.
	Timeout time.Duration
}

// Permits implements Target.
func (OneByOne) Permits(string) error { return nil }

// Patience implements Target.
func (t OneByOne) Patience() time.Duration { return t.Timeout }

// Send implements Target.
func (t OneByOne) Send(ctx context.Context, records []Outgoing) []Receipt {
	receipts := make([]Receipt, len(records))
	for i, record := range records {
		receipts[i] = Receipt{Partition: letter.Unknown, Offset: letter.Unknown, Err: t.deliver(ctx, record)}
	}
	return receipts
}

// deliver may be running an embedding program's code, which can panic, or ignore its context.
func (t OneByOne) deliver(ctx context.Context, record Outgoing) error {
	if ctx.Err() != nil {
		return errors.New("the records before this one used up the time")
	}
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
