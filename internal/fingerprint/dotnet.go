package fingerprint

import (
	"strings"

	"github.com/redrive/redrive/internal/letter"
)

const dotnetInner = " ---> "

var dotnetLibraries = []string{
	"System.", "Microsoft.", "Interop.", "Newtonsoft.", "Npgsql.", "MySqlConnector.", "MongoDB.", "StackExchange.", "Dapper.",
	"Confluent.", "MassTransit.", "NServiceBus.", "RabbitMQ.", "MediatR.", "Polly.", "Grpc.", "Amazon.", "Azure.", "Castle.",
}

// dotnetCause reads a trace that names every exception first, from the outside in, and then gives
// their frames from the inside out. Of an AggregateException, that is the first member.
func dotnetCause(heading, frames string, headers letter.Failure) Cause {
	var cause Cause
	if i := lastIndex(heading, dotnetInner); i >= 0 {
		// An exception that was never thrown has no frames, so its end mark follows at once.
		inner, _, _ := strings.Cut(heading[i+len(dotnetInner):], "--- End of ")
		cause, _ = splitException(inner)
	} else {
		cause = withHeaders(findException(heading), headers)
	}
	for line := range strings.Lines(frames) {
		if cause.site.isFull() || strings.Contains(line, "(Inner Exception #") {
			break
		}
		if text, hasAt := cutAt(line); hasAt && isCall(text) {
			cause.site.addDotnetFrame(text)
		}
	}
	return cause
}

func (s *callSite) addDotnetFrame(text string) {
	if function, _, _ := strings.Cut(text, "("); !hasAnyPrefix(text, dotnetLibraries) {
		s.add(frame{function: withoutStateMachine(function)})
	}
}

// withoutStateMachine turns Billing.<Charge>d__3.MoveNext into Billing.Charge, as newer runtimes do.
func withoutStateMachine(function string) string {
	class, rest, _ := strings.Cut(function, "<")
	method, _, isStateMachine := strings.Cut(rest, ">d__")
	if !isStateMachine {
		return function
	}
	return strings.TrimRight(class, ".+") + "." + method
}
