package fingerprint

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// An SQLSTATE is the longest of the codes that follow a label.
const maxCodeLength = 5

var (
	codeLabels = []string{"status", "statuscode", "status_code", "errno", "winerror", "sqlstate", "sqlcode", "errorcode", "error_code"}
	// "code" and "state" need one of these before them, or a postal code would be kept.
	codeKinds = []string{"status", "error", "exit", "response", "http", "sql", "vendor", "with"}
	// A number after one of these is kept only if it is an HTTP error status.
	statusHints = []string{"http", "code", "error", "response", "returned", "responded", "answered", "replied"}
)

// isCode recognizes the numbers that say what went wrong, such as 404 against 503.
func isCode(word, after string, before preceding) bool {
	if strings.HasPrefix(word, "ORA-") {
		return isNumber(word[len("ORA-"):])
	}
	if len(word) > maxCodeLength {
		return false
	}
	isLabelled := isCodeLabel(before.word) || isAnyOf(before.word, []string{"code", "state"}) && isAnyOf(before.earlier, codeKinds)
	if isLabelled && strings.Trim(before.gap, ` :=["'`) == "" {
		return true
	}
	if len(word) != 3 || word[0] != '4' && word[0] != '5' || !isNumber(word) {
		return false
	}
	status, _ := strconv.Atoi(word)
	reason := http.StatusText(status)
	after = strings.TrimLeft(after, " (:")
	return reason != "" && (isAnyOf(before.word, statusHints) || before.earlier == "HTTP" ||
		hasAnyPrefix(after, []string{reason, "Client Error", "Server Error"}))
}

func isCodeLabel(word string) bool { return isAnyOf(word, codeLabels) }

func isAnyOf(word string, words []string) bool {
	return slices.ContainsFunc(words, func(other string) bool { return len(word) == len(other) && strings.EqualFold(word, other) })
}
