package fingerprint

import (
	"strings"

	"github.com/redrive/redrive/internal/letter"
)

var (
	nodeRuntime = []string{"node:", "internal/", "/var/runtime/", "file:///var/runtime/"}
	// V8 puts these before a plain function's name, depending on how it was called.
	nodeReceivers = []string{"Object.", "Array.", "Function.", "Module.", "Timeout.", "Immediate."}
)

// nodeCause follows [cause], and the first of an AggregateError's [errors], as util.inspect prints them.
func nodeCause(heading, frames string, headers letter.Failure) Cause {
	trace := heading + frames
	cause := withHeaders(findException(heading), headers)
	cause.site.addNode(frames)
	depth, startsList := 0, false
	for line := range strings.Lines(trace) {
		trace = trace[len(line):]
		indent := span(line, isBlank)
		text, isCause := strings.CutPrefix(strings.TrimSpace(line), "[cause]: ")
		inner := nodeException(text)
		isSibling := depth > 0 && indent == depth && (isCause || hasErrorSuffix(inner.Type) || strings.HasPrefix(text, "}"))
		if isSibling || text != "" && indent < depth {
			break
		}
		// A cause need not be an error, and then its wrapper says more.
		if (isCause || startsList) && inner.Type != "" {
			inner.site.addNode(trace)
			// An error from the event loop has no frame of the application.
			if inner.site.count == 0 {
				inner.site = cause.site
			}
			cause, depth = inner, indent
		}
		startsList = text == "[errors]: ["
	}
	return cause
}

// nodeException reads an error's first line, which is in brackets if the error has no frames.
func nodeException(line string) Cause {
	if text, isBare := strings.CutPrefix(line, "["); isBare {
		line = strings.TrimSuffix(strings.TrimRight(text, " {,"), "]")
	}
	cause, _ := splitException(line)
	if !isCapitalized(cause.Type) {
		return Cause{}
	}
	return cause
}

// addNode reads the frames of one error, which end where its properties start.
func (s *callSite) addNode(frames string) {
	for line := range strings.Lines(frames) {
		text, hasAt := cutAt(line)
		if hasAt {
			s.addNodeFrame(text)
		}
		if s.isFull() || hasAt && strings.ContainsAny(text[len(text)-1:], "{,") || containsAnyOf(line, []string{"[cause]: ", "[errors]: "}) {
			return
		}
	}
}

func (s *callSite) addNodeFrame(text string) {
	function, location := splitNodeFrame(text)
	path, hasPosition := cutPosition(location)
	if !hasPosition || hasAnyPrefix(path, nodeRuntime) || strings.Contains(path, "node_modules") {
		return
	}
	if hasAnyPrefix(function, nodeReceivers) {
		_, function, _ = strings.Cut(function, ".")
	}
	function, _, _ = strings.Cut(function, " [as ")
	s.add(frame{file: moduleName(path), function: strings.TrimSuffix(function, "<anonymous>")})
}

func isNodeFrame(text string) bool {
	_, location := splitNodeFrame(text)
	_, hasPosition := cutPosition(location)
	return hasPosition || location == "<anonymous>" || location == "native"
}

// splitNodeFrame reads "function (location)", or the location alone of an anonymous function.
func splitNodeFrame(text string) (function, location string) {
	text = strings.TrimPrefix(strings.TrimRight(text, " {,"), "async ")
	if function, location, isNamed := strings.Cut(text, " ("); isNamed && strings.HasSuffix(location, ")") {
		return function, location[:len(location)-1]
	}
	return "", text
}

// cutPosition removes ":line:column".
func cutPosition(location string) (string, bool) {
	for range 2 {
		if location == "" || !isDigit(location[len(location)-1]) {
			return "", false
		}
		var hasColon bool
		if location, hasColon = strings.CutSuffix(strings.TrimRight(location, "0123456789"), ":"); !hasColon {
			return "", false
		}
	}
	return location, true
}
