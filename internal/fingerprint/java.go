package fingerprint

import (
	"strconv"
	"strings"
)

// Causes of suppressed exceptions are indented, so this finds the main chain alone.
const causedBy = "\nCaused by: "

// Frames of these packages vary with versions and timing, and say little about what broke.
var javaLibraries = []string{
	"java.", "javax.", "jakarta.", "jdk.", "sun.", "com.sun.", "kotlin.", "kotlinx.", "scala.",
	"org.springframework.", "org.apache.", "org.hibernate.", "com.fasterxml.", "tools.jackson.",
	"io.smallrye.", "io.quarkus.", "io.netty.", "io.vertx.", "io.micrometer.", "io.confluent.", "reactor.",
	"org.postgresql.", "com.mysql.", "oracle.", "com.zaxxer.", "com.mongodb.", "io.lettuce.", "redis.clients.",
	"com.google.", "io.grpc.", "okhttp3.", "okio.", "feign.", "software.amazon.", "com.amazonaws.", "com.rabbitmq.",
}

// These mark classes that are made at run time, under a name that changes with each start.
var javaGenerated = []string{"$$Lambda", "CGLIB$$", "$Proxy", "$HibernateProxy"}

// isJavaFrame looks for a file between the parentheses, where .NET has parameters.
func isJavaFrame(frame string) bool {
	_, rest, _ := strings.Cut(frame, "(")
	source, _, _ := strings.Cut(rest, ")")
	return strings.ContainsAny(source, ".:") || source == "Native Method" || source == "Unknown Source" || source == "<generated>"
}

// javaCause reads the last exception of a chain. Some loggers of Node write chains in this way too.
func javaCause(trace string) (Cause, bool) {
	i := lastIndex(trace, causedBy)
	if i < 0 {
		return Cause{}, false
	}
	line, frames, _ := strings.Cut(trace[i+len(causedBy):], "\n")
	cause, _ := splitException(line)
	shared := cause.site.addJava(frames, 0)
	// Java leaves out the frames that a cause shares with its wrapper, so they are read from there.
	for depth := 0; shared > 0 && i >= 0 && depth < maxWrappers && !cause.site.isFull(); depth++ {
		trace = trace[:i]
		i = lastIndex(trace, causedBy)
		wrapper := trace[i+1:]
		printed, omitted := countJavaFrames(wrapper)
		if shared > omitted {
			cause.site.addJava(wrapper, printed+omitted-shared)
		}
		shared = min(shared, omitted)
	}
	return cause, true
}

// addJava reads one exception's frames after skipping some, and returns how many Java left out.
func (s *callSite) addJava(frames string, skip int) int {
	for line := range strings.Lines(frames) {
		text, hasAt := cutAt(line)
		switch {
		case s.isFull():
			return 0
		case !hasAt:
			if omitted, isEnd := endOfJavaFrames(line); isEnd {
				return omitted
			}
		case skip > 0:
			skip--
		case isNodeFrame(text):
			s.addNodeFrame(text)
		case isCall(text):
			s.addJavaFrame(text)
		}
	}
	return 0
}

func (s *callSite) addJavaFrame(text string) {
	function, _, _ := strings.Cut(text, "(")
	if strings.Contains(function, "$") && containsAnyOf(function, javaGenerated) {
		return
	}
	// A class loader and a module may come first, as in app//shop.Billing.charge.
	if function = function[lastIndex(function, "/")+1:]; !hasAnyPrefix(function, javaLibraries) {
		s.add(frame{function: function})
	}
}

func countJavaFrames(frames string) (printed, omitted int) {
	for line := range strings.Lines(frames) {
		if _, hasAt := cutAt(line); hasAt {
			printed++
		} else if omitted, isEnd := endOfJavaFrames(line); isEnd {
			return printed, omitted
		}
	}
	return printed, 0
}

// endOfJavaFrames reads "... 12 more", or the start of a suppressed exception.
func endOfJavaFrames(line string) (omitted int, isEnd bool) {
	line = strings.TrimSpace(line)
	if rest, isCount := strings.CutPrefix(line, "... "); isCount {
		count, err := strconv.ParseUint(rest[:span(rest, isDigit)], 10, 16)
		return int(count), err == nil
	}
	return 0, strings.HasPrefix(line, "Suppressed: ")
}
