package fingerprint

import "strings"

// Two functions tell call sites apart, and are few enough to survive a change further out.
const functionsPerGroup = 2

const maxNameLength = 300

type language int

const (
	unknown language = iota
	java
	golang
	python
	dotnet
	node
)

// firstFrame returns the language of a trace and the offset of its first frame.
func firstFrame(trace string) (language, int) {
	previous, start := 0, 0
	for line := range strings.Lines(trace) {
		switch frame, hasAt := cutAt(line); {
		case hasAt && isNodeFrame(frame):
			return node, start
		case hasAt && isCall(frame) && isJavaFrame(frame):
			return java, start
		case hasAt && isCall(frame):
			return dotnet, start
		case isPythonFrame(strings.TrimLeft(line, " |")):
			return python, start
		case isGoLocation(line):
			return golang, previous
		}
		previous, start = start, start+len(line)
	}
	return unknown, 0
}

// cutAt returns what follows the "at" that starts a frame of Java, .NET or Node.
func cutAt(line string) (string, bool) {
	return strings.CutPrefix(strings.TrimSpace(line), "at ")
}

// isCall tells "shop.Billing.charge(…)" from a line of prose that starts with "at".
func isCall(frame string) bool {
	function, _, hasArguments := strings.Cut(frame, "(")
	return hasArguments && strings.Contains(function, ".") && !strings.Contains(function, " ")
}

// frame has a file only in the languages whose functions are not named after their package.
type frame struct{ file, function string }

// callSite holds the application's innermost frames.
type callSite struct {
	frames [functionsPerGroup]frame
	count  int
}

func (s *callSite) isFull() bool { return s.count == functionsPerGroup }

// add ignores a repeated frame, which comes of recursion or of catching and throwing again.
func (s *callSite) add(f frame) {
	if !s.isFull() && (s.count == 0 || s.frames[s.count-1] != f) {
		s.frames[s.count] = f
		s.count++
	}
}

func (s *callSite) appendTo(text []byte) []byte {
	for _, f := range s.frames[:s.count] {
		text = appendWithoutCounters(append(text, '\n'), f.file)
		text = appendWithoutCounters(append(text, ' '), f.function)
	}
	return text
}

// appendWithoutCounters evens out the numbers that compilers give to lambdas, and keeps those that
// people write, as in parseV2.
func appendWithoutCounters(to []byte, name string) []byte {
	name = name[:min(len(name), maxNameLength)]
	for name != "" {
		text := name[:span(name, func(c byte) bool { return !isDigit(c) })]
		number := name[len(text):][:span(name[len(text):], isDigit)]
		name = name[len(text)+len(number):]
		to = append(to, text...)
		if text != "" && isLetter(text[len(text)-1]) && !strings.HasSuffix(text, ".func") && !strings.HasSuffix(text, "DisplayClass") {
			to = append(to, number...)
		}
	}
	return to
}

// moduleName drops from a path what differs between hosts and releases: the folders, and a
// bundler's hash, as in main.3f2a.js or chunk-5KQ2.js.
func moduleName(path string) string {
	name, _, _ := strings.Cut(path[strings.LastIndexAny(path, `/\`)+1:], ".")
	if i := strings.LastIndexByte(name, '-'); i >= 0 && (varies(name[i+1:]) || strings.ToLower(name[i:]) != name[i:]) {
		return name[:i]
	}
	return name
}
