package fingerprint

import (
	"slices"
	"strings"

	"github.com/redrive/redrive/internal/letter"
)

const (
	pythonDirectCause = "The above exception was the direct cause of the following exception:"
	pythonContext     = "During handling of the above exception, another exception occurred:"
)

var pythonLibraryFolders = []string{
	"site-packages", "dist-packages", "/lib/python", "/lib64/python", `\Lib\`, `\lib\`, "<frozen ", "/var/runtime/",
}

type pythonFrame struct {
	path, function string
	// source is empty if Python could not read the file.
	source string
}

func (f pythonFrame) isLibrary() bool { return containsAnyOf(f.path, pythonLibraryFolders) }

// traceback is one exception of a chain. Its frames run from where it was caught to where it was raised.
type traceback struct {
	exception Cause
	frames    []pythonFrame
	// duringHandling means that it does not name the traceback before it as its cause.
	duringHandling bool
}

func isPythonFrame(line string) bool {
	return strings.HasPrefix(line, `File "`) && strings.Contains(line, `", line `)
}

// pythonCause reads a chain, which Python prints with the root first.
func pythonCause(trace string, headers letter.Failure) Cause {
	chain := splitTracebacks(withoutGroupMargin(firstGroupMember(trace)))
	root := len(chain) - 1
	for root > 0 && chain[root].wraps(chain[root-1]) {
		root--
	}
	cause := chain[root].exception
	if cause.Type == "" {
		cause = withHeaders(Cause{}, headers)
	}
	for _, outer := range chain[root:] {
		for _, f := range slices.Backward(outer.frames) {
			// Since 3.12 a comprehension has no frame of its own.
			if !cause.site.isFull() && !f.isLibrary() && !strings.HasSuffix(f.function, "comp>") {
				cause.site.add(frame{file: moduleName(f.path), function: f.function})
			}
		}
	}
	return cause
}

// wraps tells an except block that raises an error in place of the one it caught from one that
// fails for a reason of its own, as when a cache miss is followed by a timeout.
func (t traceback) wraps(earlier traceback) bool {
	if !t.duringHandling || t.exception.Type == "" || len(t.frames) == 0 || len(earlier.frames) == 0 {
		return true
	}
	catcher, raiser := earlier.frames[0], t.frames[len(t.frames)-1]
	if catcher.isLibrary() && raiser.isLibrary() {
		return raiser.source == "" || strings.HasPrefix(raiser.source, "raise")
	}
	return catcher.path == raiser.path && catcher.function == raiser.function && strings.HasPrefix(raiser.source, "raise")
}

// splitTracebacks returns at least one traceback.
func splitTracebacks(trace string) []traceback {
	chain := []traceback{{}}
	for line := range strings.Lines(trace) {
		last, text := &chain[len(chain)-1], strings.TrimSpace(line)
		switch {
		case text == pythonDirectCause || text == pythonContext:
			chain = append(chain, traceback{duringHandling: text == pythonContext})
		case text == "" || last.exception.Type != "" && len(last.frames) > 0:
			// The rest of a message, or notes.
		case isPythonFrame(text):
			path, rest, _ := strings.Cut(strings.TrimPrefix(text, `File "`), `", line `)
			_, function, _ := strings.Cut(rest, ", in ")
			// What came before the frames was a log line.
			last.exception, last.frames = Cause{}, append(last.frames, pythonFrame{path: path, function: function})
		case isBlank(line[0]):
			if n := len(last.frames); n > 0 && last.frames[n-1].source == "" {
				last.frames[n-1].source = text
			}
		case last.exception.Type == "":
			if exception, isException := splitException(text); isException {
				last.exception = exception
			}
		}
	}
	return chain
}

// firstGroupMember returns the first exception of an ExceptionGroup, however deep groups nest,
// and any other trace as it is.
func firstGroupMember(trace string) string {
	start, end := 0, 0
	for line := range strings.Lines(trace) {
		text := strings.TrimLeft(line, " ")
		if start > 0 && strings.HasPrefix(text, "+----") {
			break
		}
		if end += len(line); strings.HasPrefix(text, "+-+----") {
			start = end
		}
	}
	return trace[start:end]
}

// withoutGroupMargin removes the bar that Python draws to the left of an ExceptionGroup.
func withoutGroupMargin(trace string) string {
	if !strings.Contains(trace, "  | ") {
		return trace
	}
	var plain strings.Builder
	for line := range strings.Lines(trace) {
		if text, hasMargin := strings.CutPrefix(strings.TrimLeft(line, " "), "| "); hasMargin {
			line = text
		}
		plain.WriteString(line)
	}
	return plain.String()
}
