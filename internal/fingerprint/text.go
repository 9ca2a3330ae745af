package fingerprint

import "strings"

// firstLine returns the first line that is not blank, as valid UTF-8.
func firstLine(text string, limit int) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSpace(strings.ToValidUTF8(withoutMiddle(line, limit), ""))
}

// withoutMiddle keeps both ends of a long text, because the root cause comes first in some
// languages and last in others.
func withoutMiddle(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:limit/2] + "…" + text[len(text)-limit/2:]
}

// lastIndex is strings.LastIndex, by way of the forward search, which is many times faster.
func lastIndex(text, part string) int {
	last := -1
	for {
		i := strings.Index(text[last+1:], part)
		if i < 0 {
			return last
		}
		last += 1 + i
	}
}

func hasAnyPrefix(text string, prefixes []string) bool {
	for _, prefix := range prefixes {
		// Most prefixes differ in their first byte, which is cheaper to compare.
		if text != "" && text[0] == prefix[0] && strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

func containsAnyOf(text string, parts []string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// span counts the leading bytes that satisfy a test.
func span(text string, test func(byte) bool) int {
	for i := range len(text) {
		if !test(text[i]) {
			return i
		}
	}
	return len(text)
}

func isNumber(text string) bool { return text != "" && span(text, isDigit) == len(text) }

func isDigit(c byte) bool        { return c >= '0' && c <= '9' }
func isUpper(c byte) bool        { return c >= 'A' && c <= 'Z' }
func isLetter(c byte) bool       { return c|0x20 >= 'a' && c|0x20 <= 'z' }
func isHexDigit(c byte) bool     { return isDigit(c) || c|0x20 >= 'a' && c|0x20 <= 'f' }
func isAlphanumeric(c byte) bool { return isLetter(c) || isDigit(c) }
func isWordByte(c byte) bool     { return isAlphanumeric(c) || c == '_' }
func isBlank(c byte) bool        { return c == ' ' || c == '\t' }
