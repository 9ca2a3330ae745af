package alert

import (
	"context"
	"slices"
	"time"

	"github.com/redrive/redrive/internal/store"
)

const (
	noticesPerSend = 20
	sendTimeout    = 15 * time.Second
	// If the sender dies, another takes over after this long. A notice may then come twice.
	sendLease     = 3 * sendTimeout
	maxRetryPause = time.Minute
)

// outbox is what one channel is owed. It exists only while that is something.
type outbox struct {
	Notices []Notice `json:"notices"`
	// NotBefore keeps others away while one process sends, and everyone after a failure.
	NotBefore time.Time `json:"notBefore,omitzero"`
	Failures  int       `json:"failures,omitempty"`
}

func (o outbox) isReady(now time.Time) bool { return len(o.Notices) > 0 && !now.Before(o.NotBefore) }

// with replaces what a new firing makes stale, so a channel that is down is owed at most two
// notices for each alert: that it fired, and that it cleared.
func (o outbox) with(notice Notice) outbox {
	if notice.Status == Firing {
		o.Notices = slices.DeleteFunc(o.Notices, func(n Notice) bool { return n.Alert == notice.Alert })
	}
	o.Notices = append(o.Notices, notice)
	return o
}

// putLast keeps an alert that a channel refuses from holding up the others.
func putLast(notices []Notice, alert string) []Notice {
	var others, last []Notice
	for _, n := range notices {
		if n.Alert == alert {
			last = append(last, n)
		} else {
			others = append(others, n)
		}
	}
	return append(others, last...)
}

// deliver records a notice as sent only after sending it: better twice than never.
func (h *Handler) deliver(ctx context.Context, name string) error {
	most := noticesPerSend
	if _, isSerial := h.Channels[name].(Serial); isSerial {
		most = 1
	}
	// What is left after this long waits for the next pass, so that evaluation goes on.
	for start := time.Now(); time.Since(start) < sendTimeout; {
		notices, err := h.claim(ctx, name, most)
		if err != nil || len(notices) == 0 {
			return err
		}
		// A shutdown lets the send finish, or the next process would have to repeat it.
		sending, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendTimeout)
		sendErr := h.Channels[name].Send(sending, notices)
		cancel()
		if sendErr != nil {
			h.Log.Error("an alert channel failed, and will be tried again", "channel", name, "error", sendErr)
		}
		if err := h.release(context.WithoutCancel(ctx), name, notices, sendErr == nil); err != nil || sendErr != nil {
			return err
		}
	}
	return nil
}

func (h *Handler) claim(ctx context.Context, name string, most int) (notices []Notice, err error) {
	_, err = store.EditNote(ctx, h.Store, stateNote, func(s *state) bool {
		box, now := s.Outboxes[name], time.Now()
		if notices = nil; !box.isReady(now) {
			return false
		}
		notices, box.NotBefore = box.Notices[:min(len(box.Notices), most)], now.Add(sendLease)
		s.Outboxes[name] = box
		return true
	})
	return notices, err
}

func (h *Handler) release(ctx context.Context, name string, notices []Notice, sent bool) error {
	_, err := store.EditNote(ctx, h.Store, stateNote, func(s *state) bool {
		box, exists := s.Outboxes[name]
		if sent {
			box = outbox{Notices: slices.DeleteFunc(box.Notices, func(n Notice) bool {
				return slices.ContainsFunc(notices, func(delivered Notice) bool { return delivered.ID == n.ID })
			})}
		} else {
			box.NotBefore = time.Now().Add(min(time.Second<<min(box.Failures, 10), maxRetryPause))
			box.Failures++
			box.Notices = putLast(box.Notices, notices[0].Alert)
		}
		if set(&s.Outboxes, name, box); len(box.Notices) == 0 {
			delete(s.Outboxes, name)
		}
		return exists
	})
	return err
}
