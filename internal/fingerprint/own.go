package fingerprint

import (
	"slices"
	"strings"
)

// OwnLines returns the lines of a trace, counted from zero, that are frames of the application and not of a library.
func OwnLines(trace string) (own []int) {
	lines := slices.Collect(strings.Lines(trace))
	for i, line := range lines {
		var site callSite
		switch text, hasAt := cutAt(line); {
		case hasAt && isNodeFrame(text):
			site.addNodeFrame(text)
		case hasAt && isCall(text) && isJavaFrame(text):
			site.addJavaFrame(text)
		case hasAt && isCall(text):
			site.addDotnetFrame(text)
		case isPythonFrame(strings.TrimLeft(line, " |")) && !(pythonFrame{path: line}).isLibrary():
			own = append(own, i)
		case i > 0 && isGoLocation(line) && !isGoLibrary(goFunction(lines[i-1]), line):
			own = append(own, i-1, i)
		}
		if site.count > 0 {
			own = append(own, i)
		}
	}
	return own
}
