// Package format reads where and why a message failed from the headers that its framework added,
// and takes those headers off again for a replay.
package format

import (
	"slices"
	"strings"

	"github.com/redrive/redrive/internal/letter"
)

// Format says which header holds what. An empty name means that the framework does not record it.
type Format struct {
	Name string

	Topic     string
	Partition string
	Offset    string
	Service   string
	// BinaryNumbers means that partition and offset are big-endian integers, not decimal text.
	BinaryNumbers bool

	// Failures lists where a failure may be recorded. The first that is present counts.
	Failures []FailureHeaders

	// Strip lists further headers that a replay leaves off. A final "*" makes a name a prefix.
	Strip []string

	// newestFirst means that a later failure puts its headers in front of the earlier ones.
	newestFirst bool
	// plainNames means that applications may use these names too, so they count as the
	// framework's only when no other framework's headers are there.
	plainNames bool
	// marker is a header that shows the format, where none of the others is always there.
	marker string
	// requires lists headers that must all be there.
	requires []string
	// topicPrefix starts the names of its dead-letter topics. Where a record has the headers of
	// two frameworks, and their order does not tell which wrote it, that does.
	topicPrefix string
	// adjust applies what names alone cannot say.
	adjust func(reading *Reading, source letter.Place)
}

// FailureHeaders names the headers of one failure. A cause is shown in place of its wrapper.
type FailureHeaders struct {
	Type         string
	Message      string
	Stack        string
	CauseType    string
	CauseMessage string
}

func (h FailureHeaders) names() []string {
	return []string{h.Type, h.Message, h.Stack, h.CauseType, h.CauseMessage}
}

// markers lists the headers whose presence shows that the framework wrote the record.
func (f *Format) markers() []string {
	names := []string{f.Topic, f.marker}
	for _, failure := range f.Failures {
		names = append(names, failure.names()...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func (f *Format) owns(name string) bool {
	if name == "" {
		return false
	}
	inFailure := func(h FailureHeaders) bool { return slices.Contains(h.names(), name) }
	if slices.Contains([]string{f.Topic, f.marker, f.Partition, f.Offset, f.Service}, name) || slices.ContainsFunc(f.Failures, inFailure) {
		return true
	}
	return slices.ContainsFunc(f.Strip, func(pattern string) bool {
		prefix, isPrefix := strings.CutSuffix(pattern, "*")
		return name == pattern || isPrefix && strings.HasPrefix(name, prefix)
	})
}
