// Package fingerprint puts failures with the same root cause in the same group.
package fingerprint

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/redrive/redrive/internal/letter"
)

// Version changes whenever a failure could get another group than before. Letters record it.
const Version = 1

// Cause is the innermost error of a failure.
type Cause struct {
	Type    string
	Message string
	// frames is the part of the trace that follows the cause's own line.
	frames string
}

// Group returns the id of the failure's group. It depends on the type of the root cause, on its
// message with the changing parts masked, and on the application's innermost functions.
func Group(failure letter.Failure) string {
	cause := RootCause(failure)
	text := make([]byte, 0, 512)
	text = append(append(text, cause.Type...), '\n')
	text = appendMasked(text, cause.Message)
	for _, function := range applicationFunctions(cause.frames) {
		text = appendWithoutDigits(append(text, '\n'), function)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

// Title describes the failure's group in one line.
func Title(failure letter.Failure) string {
	cause := RootCause(failure)
	cause.Type = cause.Type[strings.LastIndexByte(cause.Type, '.')+1:]
	cause.Message = string(appendMasked(nil, cause.Message))
	return cmp.Or(cause.String(), "No error recorded")
}

func (c Cause) String() string {
	if c.Type == "" || c.Message == "" {
		return c.Type + c.Message
	}
	return c.Type + ": " + c.Message
}

// appendWithoutDigits evens out the numbers that compilers give to lambdas and proxies.
func appendWithoutDigits(to []byte, function string) []byte {
	for i := range len(function) {
		if !isDigit(function[i]) {
			to = append(to, function[i])
		}
	}
	return to
}
