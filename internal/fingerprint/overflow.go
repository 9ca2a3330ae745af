package fingerprint

import (
	"strings"

	"github.com/redrive/redrive/internal/letter"
)

// Overflow is the group of failures for which there is no room for a group of their own.
const Overflow = "0000000000000000"

// FamilyOverflow is the same for the failures of one type and call site.
func FamilyOverflow(group string) string { return group[:FamilyLength] + Overflow[FamilyLength:] }

// TitleOfGroup describes a group by one of its failures.
func TitleOfGroup(group string, failure letter.Failure) string {
	if !strings.HasSuffix(group, Overflow[FamilyLength:]) {
		return Title(failure)
	}
	if kind := RootCause(failure).Type; group != Overflow && kind != "" {
		return Title(letter.Failure{Type: kind}) + ", with messages that have not repeated"
	}
	return "Errors that have not repeated"
}
