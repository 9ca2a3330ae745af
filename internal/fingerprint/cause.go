package fingerprint

import (
	"cmp"
	"strings"

	"github.com/redrive/redrive/internal/letter"
)

const (
	// Causes of suppressed exceptions are indented, so this finds the main chain alone.
	causedBy = "\nCaused by: "

	maxMessageLength = 300
)

// Spring ends its own message with one of these, and goes on with that of the cause.
var wrapperEndings = []string{"Listener failed; ", " threw exception; "}

// RootCause unwraps a failure. The trace knows best; the headers serve when there is none.
func RootCause(failure letter.Failure) Cause {
	stack := failure.Stack
	if i := lastIndex(stack, causedBy); i >= 0 {
		stack = stack[i+len(causedBy):]
		return parseException(stack)
	}
	if top := parseException(stack); top.Type != "" && (top.Type == failure.Type || failure.Type == "") {
		top.Message = cmp.Or(top.Message, firstLine(failure.Message))
		return top
	}
	message := failure.Message
	for _, ending := range wrapperEndings {
		if _, own, wrapped := strings.Cut(message, ending); wrapped {
			message = own
		}
	}
	if failure.Type == "" && message == "" {
		message = strings.TrimSpace(stack)
	}
	return Cause{Type: firstLine(failure.Type), Message: firstLine(message), frames: stack}
}

// Parse makes a failure of a text that is a trace, or a message alone. Stack keeps the text exactly.
func Parse(text string) letter.Failure {
	top := parseException(strings.TrimSpace(text))
	return letter.Failure{Type: top.Type, Message: top.Message, Stack: text}
}

// parseException reads a trace that starts with "type: message" or with a type alone.
func parseException(trace string) Cause {
	line, frames, _ := strings.Cut(trace, "\n")
	kind, message, _ := strings.Cut(strings.TrimSpace(line), ": ")
	if strings.ContainsAny(kind, " \t") || !strings.Contains(kind, ".") && !strings.HasSuffix(kind, "Error") {
		return Cause{Message: firstLine(line), frames: frames}
	}
	return Cause{Type: firstLine(strings.TrimSuffix(kind, ":")), Message: firstLine(message), frames: frames}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return strings.ToValidUTF8(strings.TrimSpace(line[:min(len(line), maxMessageLength)]), "")
}

// lastIndex is strings.LastIndex, by way of the forward search, which is many times faster.
func lastIndex(text, part string) int {
	last := -1
	for {
		i := strings.Index(text[last+1:], part)
		if i < 0 {
			return last
		}
		last += 1 + i
	}
}
