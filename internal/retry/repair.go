package retry

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/redrive/redrive/internal/format"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/patch"
)

var (
	// ErrBadRepair means that a repair is wrong for any letter.
	ErrBadRepair = errors.New("the repair is not valid")
	// ErrCannotRepair means that a repair does not fit one letter.
	ErrCannotRepair = errors.New("the patch does not apply")
)

// Repair changes what a replay sends. The letter keeps its own record. What is nil changes nothing.
type Repair struct {
	Value []byte `json:"value,omitzero"`
	// Patch is a JSON Patch or a merge patch for the value.
	Patch     []byte `json:"patch,omitzero"`
	Key       []byte `json:"key,omitzero"`
	RemoveKey bool   `json:"removeKey,omitzero"`
	// SetHeaders take the place of all headers of their names, or else go last.
	SetHeaders    []letter.Header `json:"setHeaders,omitzero"`
	RemoveHeaders []string        `json:"removeHeaders,omitzero"`
}

// Repairer is a repair that has been checked.
type Repairer struct {
	Repair
	patch *patch.Patch
}

// Check returns nil for a repair that changes nothing.
func (r Repair) Check() (*Repairer, error) {
	switch {
	case r.Value != nil && r.Patch != nil:
		return nil, fmt.Errorf("%w: give value or patch, not both", ErrBadRepair)
	case r.Key != nil && r.RemoveKey:
		return nil, fmt.Errorf("%w: give key or removeKey, not both", ErrBadRepair)
	case r.Value == nil && r.Patch == nil && r.Key == nil && !r.RemoveKey && !r.changesHeaders():
		return nil, nil
	}
	for i, h := range r.SetHeaders {
		if strings.HasPrefix(h.Name, letter.HeaderPrefix) || !utf8.ValidString(h.Name) {
			return nil, fmt.Errorf("%w: setHeaders[%d]: a name is text that does not start with %s", ErrBadRepair, i, letter.HeaderPrefix)
		}
	}
	repairer := &Repairer{Repair: r}
	if r.Patch != nil {
		var err error
		if repairer.patch, err = patch.Parse(r.Patch); err != nil {
			return nil, fmt.Errorf("%w: patch: %w", ErrBadRepair, err)
		}
	}
	return repairer, nil
}

// Size is the number of bytes in it.
func (r Repair) Size() int {
	return letter.Record{Key: r.Key, Value: r.Value, Headers: r.SetHeaders}.Size() + len(r.Patch) + len(strings.Join(r.RemoveHeaders, ""))
}

func (r Repair) changesHeaders() bool { return len(r.SetHeaders)+len(r.RemoveHeaders) > 0 }

// edit returns nil when there is no repair.
func (r *Repairer) edit(l *letter.Letter, formats *format.Set) (*letter.Record, error) {
	if r == nil {
		return nil, nil
	}
	edit := l.Edit(0)
	if r.Key != nil || r.RemoveKey {
		edit.Key = r.Key
	}
	if r.Value != nil {
		edit.Value = r.Value
	}
	if r.patch != nil {
		prefix, payload := format.SplitSchemaID(edit.Value)
		patched, err := r.patch.Apply(payload)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrCannotRepair, err)
		}
		edit.Value = slices.Concat(prefix, patched)
	}
	if r.changesHeaders() {
		edit.Headers = r.headers(formats.Strip(l.Record.Headers))
	}
	return &edit, nil
}

func (r *Repairer) headers(own []letter.Header) []letter.Header {
	headers, unplaced := []letter.Header{}, slices.Clone(r.SetHeaders)
	for _, h := range own {
		hasName := func(other letter.Header) bool { return other.Name == h.Name }
		if !slices.Contains(r.RemoveHeaders, h.Name) && !slices.ContainsFunc(r.SetHeaders, hasName) {
			headers = append(headers, h)
		}
		for _, set := range unplaced {
			if hasName(set) {
				headers = append(headers, set)
			}
		}
		unplaced = slices.DeleteFunc(unplaced, hasName)
	}
	return append(headers, unplaced...)
}

// Diff is what a repair would change in one letter. Each part is a unified diff, or empty.
type Diff struct {
	Letter              letter.ID
	Key, Value, Headers string
}

// Diff compares a replay that has the repair with one that has none.
func (h *Handler) Diff(l *letter.Letter, repair *Repairer) (Diff, error) {
	edit, err := repair.edit(l, h.Formats)
	if edit == nil {
		return Diff{Letter: l.ID}, err
	}
	before, after := h.Formats.Complete(l, l.Edit(0)), h.Formats.Complete(l, *edit)
	if repair.patch != nil {
		_, before.Value = format.SplitSchemaID(before.Value)
		_, after.Value = format.SplitSchemaID(after.Value)
	}
	return Diff{
		Letter: l.ID, Key: diffNullable(before.Key, after.Key), Value: diffNullable(before.Value, after.Value),
		Headers: patch.Diff(headerLines(before.Headers), headerLines(after.Headers)),
	}, nil
}

func diffNullable(before, after []byte) string {
	shown := func(b []byte) []byte {
		if b == nil {
			return []byte("(null)")
		}
		return b
	}
	return patch.Diff(shown(before), shown(after))
}

func headerLines(headers []letter.Header) (lines []byte) {
	for _, h := range headers {
		if h.Value == nil {
			lines = fmt.Appendf(lines, "%q: null\n", h.Name)
		} else {
			lines = fmt.Appendf(lines, "%q: %q\n", h.Name, h.Value)
		}
	}
	return lines
}
