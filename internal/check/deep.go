package check

import (
	"context"
	"fmt"
	"strings"

	"github.com/redrive/redrive/internal/letter"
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
	switch found := differences(v); {
	case v.IsSound():
		r.add(Passed, fmt.Sprintf("the indexes and counters agree with all %d", v.Letters), "")
	case found == "":
	case v.WasBusy:
		r.add(Warning, "they changed while they were read, which may be the only cause of these: "+found, "Stop Redrive, and check again.")
	default:
		r.add(Fault, found, "Run redrive check --repair.")
	}
	if len(v.Lost) > 0 {
		r.add(Fault, someIDs(v.Lost, "gone from the store"), "Run redrive check --repair, so that their records can be stored again.")
	}
	if len(v.Damaged) > 0 {
		r.add(Fault, someIDs(v.Damaged, "unreadable"), "No repair brings them back. Restore a backup into another store, and export them from there.")
	}
	return r.findings
}

func someIDs(ids []letter.ID, what string) string {
	return fmt.Sprintf("%s (%d): %s", what, len(ids), some(strings.Fields(strings.Trim(fmt.Sprint(ids), "[]"))))
}

// Repair rebuilds them, and checks the result.
func Repair(ctx context.Context, letters *store.Repository) []Finding {
	r := &report{part: "repair"}
	v, err := letters.Rebuild(ctx)
	if !r.expect(err, "", "Mend the store, and repair again.") {
		return r.findings
	}
	if found := differences(v); found != "" && v.WasBusy {
		r.add(Fault, "letters changed meanwhile, so some of these may remain: "+found, "Stop Redrive, and repair again.")
	} else if found != "" {
		r.add(Passed, "it found "+found, "")
	}
	if len(v.Lost) > 0 {
		r.add(Fault, someIDs(v.Lost, "gone from the store, and now forgotten"), "Import them from an export, or have their topic read again with a new --group.")
	}
	return append(r.findings, Deep(ctx, letters)...)
}
