package fingerprint

import (
	"slices"
	"strings"
)

// Two functions tell call sites apart, and are few enough to survive a change further out.
const functionsPerGroup = 2

// Frames of these packages vary with versions and timing, and say little about what broke.
var libraryPrefixes = []string{
	"java.", "javax.", "jakarta.", "jdk.", "sun.", "com.sun.", "kotlin.", "kotlinx.", "scala.",
	"org.springframework.", "org.apache.", "org.hibernate.", "com.fasterxml.", "tools.jackson.",
	"io.smallrye.", "io.quarkus.", "io.netty.", "io.vertx.", "io.micrometer.", "io.confluent.", "reactor.",
	"System.", "Microsoft.",
	"panic", "runtime.", "runtime/", "created by ", "net/http.", "github.com/ThreeDotsLabs/", "github.com/redrive/redrive/functions/consumer.",
}

// applicationFunctions names the innermost frames outside libraries, without files or lines.
func applicationFunctions(frames string) []string {
	var functions []string
	previous := ""
	for line := range strings.Lines(frames) {
		function := functionOf(previous, line)
		previous = line
		if function == "" || slices.ContainsFunc(libraryPrefixes, func(prefix string) bool { return strings.HasPrefix(function, prefix) }) {
			continue
		}
		if functions = append(functions, function); len(functions) == functionsPerGroup {
			break
		}
	}
	return functions
}

// functionOf returns the function of the frame that ends with a line, if one does.
func functionOf(previous, line string) string {
	if frame, isJava := strings.CutPrefix(strings.TrimLeft(line, " \t"), "at "); isJava {
		function, _, hasName := strings.Cut(frame, "(")
		if !hasName {
			return ""
		}
		// A class loader and a module may come first, as in app//shop.Billing.charge.
		return strings.TrimSpace(function[strings.LastIndexByte(function, '/')+1:])
	}
	// Go gives the function, perhaps with its arguments, and then its file on a line of its own.
	if line[0] != '\t' || !strings.Contains(line, ".go:") {
		return ""
	}
	function := strings.TrimSpace(previous)
	if strings.HasSuffix(function, ")") {
		function = function[:max(0, strings.LastIndexByte(function, '('))]
	}
	return function
}
