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

// FamilyLength is how many leading digits of a group's id do not depend on the message. Groups
// that share them have the same type and call site.
const FamilyLength = 6

const groupLength = 16

// Group returns the id of the failure's group. It depends on the type of the root cause, on the
// application's innermost functions, and on the message with its changing parts masked.
func Group(failure letter.Failure) string {
	cause := RootCause(failure)
	text := make([]byte, 0, 512)
	text = cause.site.appendTo(append(text, cause.Type...))
	family := sha256.Sum256(text)
	whole := sha256.Sum256(appendMasked(append(text, 0), cause.Message))

	var id [groupLength]byte
	hex.Encode(id[:FamilyLength], family[:FamilyLength/2])
	hex.Encode(id[FamilyLength:], whole[:(groupLength-FamilyLength)/2])
	return string(id[:])
}

// Title describes the failure's group in one line.
func Title(failure letter.Failure) string {
	cause := RootCause(failure)
	cause.Type = withoutPackage(cause.Type)
	cause.Message = string(appendMasked(nil, cause.Message))
	return cmp.Or(cause.String(), "No error recorded")
}

func withoutPackage(kind string) string { return kind[strings.LastIndexByte(kind, '.')+1:] }
