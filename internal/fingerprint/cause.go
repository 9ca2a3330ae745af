package fingerprint

import (
	"cmp"
	"strings"

	"github.com/redrive/redrive/internal/letter"
)

const (
	maxTypeLength    = 200
	maxMessageLength = 2 << 10
	// The deepest trace that Java prints by default, 1,024 frames, fits in half of this.
	maxTraceLength = 512 << 10
)

// Cause is the innermost error of a failure.
type Cause struct {
	Type    string
	Message string
	site    callSite
}

func (c Cause) String() string {
	if c.Type == "" || c.Message == "" {
		return c.Type + c.Message
	}
	return c.Type + ": " + c.Message
}

// RootCause unwraps a failure. The trace knows best; the headers serve when it names no cause.
func RootCause(failure letter.Failure) Cause {
	failure.Stack, failure.Message = withoutMiddle(failure.Stack, maxTraceLength), withoutMiddle(failure.Message, maxTraceLength)
	cause, isTrace := readTrace(failure.Stack, failure)
	if !isTrace {
		cause, isTrace = readTrace(failure.Message, letter.Failure{Type: failure.Type})
	}
	if !isTrace {
		cause = outermost(failure.Stack, failure)
	}
	cause = unwrapMessage(cause)
	cause.Type, cause.Message = firstLine(cause.Type, maxTypeLength), firstLine(cause.Message, maxMessageLength)
	return cause
}

// Parse makes a failure of a text that is a trace, or a message alone. Stack keeps the text exactly.
func Parse(text string) letter.Failure {
	trace := withoutMiddle(text, maxTraceLength)
	var top Cause
	switch language, start := firstFrame(trace); language {
	case python:
		tracebacks := splitTracebacks(withoutGroupMargin(trace))
		top = tracebacks[len(tracebacks)-1].exception
	case golang:
		top = goHeading(trace[:start])
	case unknown:
		top, _ = parseException(firstLine(trace, maxMessageLength))
	default:
		top = findException(trace[:start])
	}
	return letter.Failure{Type: firstLine(top.Type, maxTypeLength), Message: firstLine(top.Message, maxMessageLength), Stack: text}
}

// readTrace finds the root cause, if the text has frames or a chain. What the text lacks comes from the headers.
func readTrace(trace string, headers letter.Failure) (Cause, bool) {
	if cause, isChain := javaCause(trace); isChain {
		return cause, true
	}
	var cause Cause
	switch language, start := firstFrame(trace); language {
	case unknown:
		return Cause{}, false
	case python:
		cause = pythonCause(trace, headers)
	case golang:
		cause = goCause(trace[:start], trace[start:], headers)
	case dotnet:
		cause = dotnetCause(trace[:start], trace[start:], headers)
	case node:
		cause = nodeCause(trace[:start], trace[start:], headers)
	case java:
		cause = withHeaders(findException(trace[:start]), headers)
		cause.site.addJava(trace[start:], 0)
	}
	return cause, true
}

// outermost reads a failure that has no frames.
func outermost(text string, headers letter.Failure) Cause {
	line := firstLine(text, maxMessageLength)
	top, _ := splitException(line)
	if top.Type != headers.Type && !looksLikeType(top.Type) {
		top = Cause{Message: line}
	}
	return withHeaders(top, headers)
}

// withHeaders prefers the headers when they name another type than the trace: a framework that
// reports a cause there may send the trace of its wrapper, cut short.
func withHeaders(top Cause, headers letter.Failure) Cause {
	kind, _, _ := strings.Cut(top.Type, " ")
	if top.Type != "" && (headers.Type == "" || withoutPackage(headers.Type) == withoutPackage(kind)) {
		top.Message = cmp.Or(top.Message, headers.Message)
		return top
	}
	if headers.Type == "" && headers.Message == "" {
		return top
	}
	// The message may repeat the type, as the result of toString does.
	if own, isException := parseException(headers.Message); isException && (headers.Type == "" || own.Type == headers.Type) {
		return own
	}
	return Cause{Type: headers.Type, Message: headers.Message}
}
