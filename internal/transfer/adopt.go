package transfer

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

const adoptionNote = "adoption"

// adoption is an empty store's taking the place of another. It is in the store, since a file may come in parts.
type adoption struct {
	begin
	// Audited is the number of the last audit entry that has been taken over.
	Audited int64 `json:"audited"`
	Ended   bool  `json:"ended"`
}

func (im *importer) countLetters(ctx context.Context) (int64, error) {
	sizes, err := im.Store.Sizes(ctx, letter.ByState, letter.Selection{State: letter.AnyStateOrPurged}.States()...)
	return sizes[""], err
}

func (im *importer) beginAdoption(ctx context.Context, first *begin) error {
	letters, err := im.countLetters(ctx)
	if err != nil || letters > 0 {
		return err
	}
	_, err = store.EditNote(ctx, im.Store, adoptionNote, func(a *adoption) bool {
		if a.Store != first.Store {
			a.Audited = 0
		}
		a.begin, a.Ended = *first, false
		return true
	})
	return err
}

func (im *importer) adoptAudit(ctx context.Context) error {
	lines := im.audit
	if im.audit = nil; len(lines) == 0 {
		return nil
	}
	_, err := store.Edit(ctx, im.Store, store.Notes, adoptionNote, func(a *adoption, w *store.Writes) error {
		if a.Store == "" || a.Ended {
			return store.ErrUnchanged
		}
		for _, l := range lines {
			if l.Number > a.Audited {
				a.Audited = l.Number
				entry := l.AuditEntry
				if entry.Job != 0 {
					// This store numbers its own jobs from 1.
					entry.Job, entry.Detail = 0, strings.TrimSuffix(fmt.Sprintf("job %d of an earlier store; %s", entry.Job, entry.Detail), "; ")
				}
				w.Audit(&entry)
			}
		}
		return nil
	})
	return err
}

// endAdoption takes the positions only if no letter is missing: intake would never read that one again.
func (im *importer) endAdoption(ctx context.Context, last *end) error {
	a, err := store.Document[adoption](ctx, im.Store, store.Notes, adoptionNote)
	if err != nil || a.Store != last.Store || a.Ended {
		return err
	}
	letters, err := im.countLetters(ctx)
	if err != nil || letters != last.Letters {
		return err
	}
	own, err := im.Store.Positions(ctx)
	if err != nil {
		return err
	}
	maps.DeleteFunc(a.Positions, func(partition string, _ letter.Position) bool { return own[partition].Offset > 0 })
	for partition, position := range a.Positions {
		position.Imported = true
		a.Positions[partition] = position
	}
	if err := im.Store.SavePositions(ctx, a.Positions); err != nil {
		return err
	}
	a.Positions, a.Ended, im.Adopted = nil, true, true
	return im.Store.Write(ctx, func(w *store.Writes) { w.Put(store.Notes, adoptionNote, a) })
}
