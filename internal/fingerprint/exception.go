package fingerprint

import "strings"

// Wrappers nest no deeper than this in practice, and it bounds the work on a text made of them.
const maxWrappers = 16

// Spring ends its own message with one of these, and goes on with that of the cause.
var wrapperEndings = []string{"Listener failed; ", " threw exception; "}

// Spring and .NET write the cause's type and message after one of these.
var causeMarkers = []string{"nested exception is ", dotnetInner}

// splitException reads "type: message" or a type alone, taking any name for a type. The type keeps
// Node's code, as in TypeError [ERR_X], and loses that of .NET, which differs between systems.
func splitException(text string) (Cause, bool) {
	text = withoutUncaughtPrefix(strings.TrimSpace(text))
	end := 0
	for end < len(text) && (isWordByte(text[end]) || text[end] >= 0x80 || strings.IndexByte(".$+`<>", text[end]) >= 0) {
		end++
	}
	kind, rest := text[:end], text[end:]
	if length := codeLength(rest, " [", "]"); length > 0 {
		kind, rest = text[:end+length], rest[length:]
	}
	rest = rest[codeLength(rest, " (", ")"):]
	rest, hasColon := strings.CutPrefix(rest, ":")
	endsThere := rest == "" || rest[0] == '\n' || rest[0] == '\r' || hasColon && rest[0] == ' '
	if end == 0 || isDigit(text[0]) || !endsThere {
		return Cause{Message: text}, false
	}
	return Cause{Type: kind, Message: strings.TrimSpace(rest)}, true
}

func codeLength(text, opening, closing string) int {
	code, opens := strings.CutPrefix(text, opening)
	if !opens {
		return 0
	}
	length := span(code, func(c byte) bool { return isWordByte(c) || c == '-' })
	if !strings.HasPrefix(code[length:], closing) {
		return 0
	}
	return len(opening) + length + len(closing)
}

// parseException is splitException for a text that may as well be a plain message.
func parseException(text string) (Cause, bool) {
	cause, isException := splitException(text)
	if isException && !looksLikeType(cause.Type) {
		return Cause{Message: strings.TrimSpace(text)}, false
	}
	return cause, isException
}

// looksLikeType tells KeyError and com.shop.OutOfStock from the start of Go's "strconv.Atoi: …".
func looksLikeType(kind string) bool {
	kind, _, _ = strings.Cut(kind, " ")
	return hasErrorSuffix(kind) || strings.Count(kind, ".") >= 2 && isCapitalized(kind)
}

func isCapitalized(kind string) bool {
	own := withoutPackage(kind)
	return own != "" && isUpper(own[0])
}

func hasErrorSuffix(kind string) bool {
	return strings.HasSuffix(kind, "Error") || strings.HasSuffix(kind, "Exception")
}

// findException reads what precedes the first frame, where a log line or Node's excerpt of the
// source may come before the exception.
func findException(heading string) Cause {
	rest := strings.TrimSpace(heading)
	if _, after, hasExcerpt := strings.Cut(rest, "^\n\n"); hasExcerpt {
		rest = after
	} else if _, after, hasExcerpt := strings.Cut(rest, "^\r\n\r\n"); hasExcerpt {
		rest = after
	}
	if cause, isException := splitException(rest); isException && isCapitalized(cause.Type) {
		return cause
	}
	for line := range strings.Lines(rest) {
		if cause, isException := parseException(line); isException {
			return cause
		}
	}
	return Cause{Message: rest}
}

func withoutUncaughtPrefix(text string) string {
	if thread, isJava := strings.CutPrefix(text, `Exception in thread "`); isJava {
		if _, exception, found := strings.Cut(thread, `" `); found {
			return exception
		}
	}
	text = strings.TrimPrefix(text, "Unhandled exception. ")
	return strings.TrimPrefix(text, "Unhandled Exception: ")
}

// unwrapMessage follows the causes that a wrapper quotes in its message.
func unwrapMessage(cause Cause) Cause {
	for _, marker := range causeMarkers {
		if i := lastIndex(cause.Message, marker); i >= 0 {
			if inner, isException := parseException(cause.Message[i+len(marker):]); isException {
				cause.Type, cause.Message = inner.Type, inner.Message
			}
		}
	}
	for _, ending := range wrapperEndings {
		if _, own, isWrapped := strings.Cut(cause.Message, ending); isWrapped {
			cause.Message = own
		}
	}
	for range maxWrappers {
		inner, isException := splitException(cause.Message)
		if !isException || !looksLikeType(inner.Type) || !strings.Contains(inner.Type, ".") {
			break
		}
		cause.Type, cause.Message = inner.Type, inner.Message
	}
	return cause
}
