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
}

// applicationFunctions names the innermost "at" frames outside libraries, without files or lines.
func applicationFunctions(frames string) []string {
	var functions []string
	for line := range strings.Lines(frames) {
		frame, isFrame := strings.CutPrefix(strings.TrimLeft(line, " \t"), "at ")
		function, _, hasName := strings.Cut(frame, "(")
		if !isFrame || !hasName {
			continue
		}
		// A class loader and a module may come first, as in app//shop.Billing.charge.
		function = strings.TrimSpace(function[strings.LastIndexByte(function, '/')+1:])
		if slices.ContainsFunc(libraryPrefixes, func(prefix string) bool { return strings.HasPrefix(function, prefix) }) {
			continue
		}
		if functions = append(functions, function); len(functions) == functionsPerGroup {
			break
		}
	}
	return functions
}
