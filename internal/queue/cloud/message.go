package cloud

import (
	"errors"
	"fmt"

	"gocloud.dev/pubsub"

	"github.com/redrive/redrive/internal/letter"
)

// CheckPlain refuses what none of these brokers has: a null body, and two headers of one name.
func CheckPlain(record letter.Record) error {
	if record.Value == nil {
		return errors.New("its value is null")
	}
	seen := map[string]bool{}
	for _, h := range record.Headers {
		if seen[h.Name] {
			return fmt.Errorf("it has the header %q twice", h.Name)
		}
		seen[h.Name] = true
	}
	return nil
}

// Native returns a message that gocloud sends exactly as fill leaves the broker's own.
func Native[T any](fill func(*T)) *pubsub.Message {
	return &pubsub.Message{BeforeSend: func(as func(any) bool) error {
		var native *T
		if !as(&native) {
			return fmt.Errorf("gocloud did not offer a %T", native)
		}
		fill(native)
		return nil
	}}
}

// MakeRoom leaves Redrive's own header off where the broker has no room for it, and says so.
func MakeRoom[V any](attributes map[string]V, limit int) (note string, err error) {
	if len(attributes) > limit {
		delete(attributes, letter.ReplayIDHeader)
		note = "there was no room for the header " + letter.ReplayIDHeader
	}
	if len(attributes) > limit {
		return "", fmt.Errorf("it has %d headers, and the limit is %d", len(attributes), limit)
	}
	return note, nil
}
