package check

import (
	"context"
	"fmt"
	"strings"

	"github.com/redrive/redrive/internal/store"
)

func differences(v store.Verification) string {
	var parts []string
	for i, count := range []int64{v.Missing, v.Stale, v.Unidentified, v.Miscounted} {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%s: %d", []string{"missing index entries", "stale index entries", "missing identities", "wrong counters"}[i], count))
		}
	}
	return strings.Join(parts, ", ")
}

// Deep compares the store's indexes and counters with its letters.
func Deep(ctx context.Context, letters *store.Repository) []Finding {
	r := &report{part: "letters"}
	v, err := letters.Verify(ctx)
	if !r.expect(err, "", "Mend the store first.") {
		return r.findings
	}
	switch {
	case v.IsSound():
		r.add(Passed, fmt.Sprintf("the indexes and counters agree with all %d", v.Letters), "")
	case v.WasBusy:
		r.add(Warning, "they changed while they were read, which may be the only cause of these: "+differences(v), "Stop Redrive, and check again.")
	default:
		r.add(Fault, differences(v), "Run redrive check --repair.")
	}
	if len(v.Damaged) > 0 {
		r.add(Fault, fmt.Sprintf("%d cannot be read: %s", len(v.Damaged), some(strings.Fields(strings.Trim(fmt.Sprint(v.Damaged), "[]")))),
			"No repair brings them back. Restore a backup into another store, and export them from there.")
	}
	return r.findings
}

// Repair rebuilds them, and checks the result.
func Repair(ctx context.Context, letters *store.Repository) []Finding {
	r := &report{part: "repair"}
	v, err := letters.Rebuild(ctx)
	if r.expect(err, "", "Mend the store, and repair again.") && !v.IsSound() {
		r.add(Passed, "it found "+differences(v), "")
	}
	return append(r.findings, Deep(ctx, letters)...)
}
