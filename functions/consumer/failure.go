package consumer

import (
	"errors"
	"fmt"
	"go/token"
	"runtime"
	"strings"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/redrive/redrive/internal/letter"
)

// These keep a dead letter's headers from outweighing its message.
const (
	maxMessageBytes = 4 << 10
	maxStackBytes   = 16 << 10
	maxFrames       = 48
)

// Permanent marks an error that no retry can mend, so that its message is a dead letter at once.
// It records the caller's stack. Permanent(nil) is nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return &tracedError{err: err, frames: callers(), permanent: true}
}

type tracedError struct {
	err       error
	frames    []uintptr
	permanent bool
	panicked  bool
}

func (e *tracedError) Error() string { return e.err.Error() }

func (e *tracedError) Unwrap() error { return e.err }

func isPermanent(err error) bool {
	traced, found := errors.AsType[*tracedError](err)
	return found && (traced.permanent || isPermanent(traced.err))
}

// callers starts at the caller of its own caller.
func callers() []uintptr {
	frames := make([]uintptr, maxFrames)
	return frames[:runtime.Callers(3, frames)]
}

var errNacked = errors.New("the handler nacked the message")

func recovering(handle message.HandlerFunc, msg *message.Message) (produced []*message.Message, err error) {
	defer func() {
		if value := recover(); value != nil {
			cause, isError := value.(error)
			if !isError {
				cause = fmt.Errorf("%v", value)
			}
			err = &tracedError{err: cause, frames: callers(), panicked: true}
		}
	}()
	produced, err = handle(msg)
	select {
	case <-msg.Nacked():
		if err == nil {
			err = errNacked
		}
	default:
	}
	return produced, err
}

// describe gives the best stack that there is: that of a panic or of Permanent, or one that the error
// prints itself. A plain Go error has none, so it gets the place where the handler is defined.
func describe(err error, handler uintptr) letter.Failure {
	failure := letter.Failure{Type: typeOf(err), Message: clip(err.Error(), maxMessageBytes)}
	// A return address is one past the instruction that it stands for.
	frames := []uintptr{handler + 1}
	if traced, found := errors.AsType[*tracedError](err); found {
		if frames = traced.frames; traced.panicked {
			failure.Type = "panic"
		}
	} else if own := fmt.Sprintf("%+v", err); own != err.Error() {
		failure.Stack = clip(own, maxStackBytes)
		return failure
	}
	var stack strings.Builder
	for iterator, more := runtime.CallersFrames(frames), true; more; {
		var frame runtime.Frame
		frame, more = iterator.Next()
		fmt.Fprintf(&stack, "%s()\n\t%s:%d\n", frame.Function, frame.File, frame.Line)
	}
	failure.Stack = clip(stack.String(), maxStackBytes)
	return failure
}

// typeOf names the outermost error in the chain that has an exported type.
func typeOf(err error) string {
	for ; err != nil; err = errors.Unwrap(err) {
		name := strings.TrimPrefix(fmt.Sprintf("%T", err), "*")
		if _, own, _ := strings.Cut(name, "."); token.IsExported(own) {
			return name
		}
	}
	return ""
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
