package letter

import "slices"

// A replay can send another value in place of the record's. The record never changes: each such value
// is kept beside it, and is known by its place in Content.Edits, counted from 1. Edit 0 is the record's own.

// AddEdit keeps a value, and returns its number. Nil means no edit.
func (l *Letter) AddEdit(value []byte) int {
	if value == nil {
		return 0
	}
	if edit, known := l.editWith(value); known {
		return edit
	}
	content := *l.Content
	content.Edits = append(slices.Clip(content.Edits), value)
	l.Content, l.Size = &content, l.Size+len(value)
	return len(content.Edits)
}

// ValueOf returns the value of an edit.
func (c *Content) ValueOf(edit int) []byte {
	if edit == 0 {
		return c.Record.Value
	}
	return c.Edits[edit-1]
}

func (c *Content) editWith(value []byte) (edit int, known bool) {
	for edit := range len(c.Edits) + 1 {
		if sameBytes(value, c.ValueOf(edit)) {
			return edit, true
		}
	}
	return 0, false
}
