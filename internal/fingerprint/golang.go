package fingerprint

import (
	"cmp"
	"strings"

	"github.com/redrive/redrive/internal/letter"
)

// A module's path need not have a dot, so the standard library is known by its top folders.
var goStandardLibrary = setOf(`archive bufio bytes cmp compress container context crypto database encoding errors fmt hash html
	image internal io iter log maps math mime net os panic path reflect regexp runtime slices sort strconv strings sync syscall
	testing text time unicode vendor`)

var (
	goLibraries = []string{
		"created by ", "golang.org/", "google.golang.org/", "github.com/pkg/errors.", "github.com/ThreeDotsLabs/",
		"github.com/redrive/redrive/functions/consumer.",
	}
	goLibraryFolders = []string{"@v", "/vendor/"}
)

// isGoLocation recognizes the second line of a frame. The first names the function.
func isGoLocation(line string) bool {
	if !isBlank(line[0]) {
		return false
	}
	_, rest, isGo := strings.Cut(line, ".go:")
	rest = strings.TrimSpace(rest[span(rest, isDigit):])
	return isGo && (rest == "" || rest[0] == '+')
}

// goCause keeps a chain of %w whole: with no frames, it is all that tells call sites apart. A trace
// in the style of pkg/errors starts with the root error and its frames, so its wrappers can go.
func goCause(heading, frames string, headers letter.Failure) Cause {
	cause := goHeading(heading)
	if cause.Type == "" {
		if cause.Message == "" || headers.Message != "" && !strings.HasSuffix(headers.Message, cause.Message) {
			cause = goHeading(headers.Message)
		}
		cause.Type = cmp.Or(cause.Type, headers.Type)
	}
	// A crash may list the other goroutines too.
	frames, _, _ = strings.Cut(frames, "\ngoroutine ")
	previous := ""
	for line := range strings.Lines(frames) {
		if isGoLocation(line) {
			switch function := goFunction(previous); {
			case function == "panic" || function == "runtime.gopanic":
				// The frames so far are those of the code that recovered.
				cause.Type, cause.site = "panic", callSite{}
			case !isGoLibrary(function, line):
				cause.site.add(frame{function: function})
			}
		}
		previous = line
	}
	return cause
}

// goHeading reads what precedes the first frame. Of several panics, the first led to the others.
func goHeading(heading string) Cause {
	for line := range strings.Lines(heading) {
		for _, kind := range []string{"panic", "fatal error"} {
			if message, isCrash := strings.CutPrefix(line, kind+": "); isCrash {
				message, _, _ = strings.Cut(message, " [recovered")
				return Cause{Type: kind, Message: message}
			}
		}
	}
	message := firstLine(heading, maxMessageLength)
	if strings.HasPrefix(message, "goroutine ") && strings.HasSuffix(message, "]:") {
		return Cause{}
	}
	return Cause{Message: message}
}

func goFunction(line string) string {
	function := strings.TrimSpace(line)
	if strings.HasSuffix(function, ")") {
		return function[:max(0, strings.LastIndexByte(function, '('))]
	}
	return function
}

func isGoLibrary(function, location string) bool {
	top := function[:span(function, isWordByte)]
	// A domain may start like a standard package, as in go.uber.org/zap or time.example.com/shop.
	path, _, hasFolders := strings.Cut(function, "/")
	isStandard := goStandardLibrary[top] && (!hasFolders || path == top)
	return function == "" || isStandard || hasAnyPrefix(function, goLibraries) || containsAnyOf(location, goLibraryFolders)
}
