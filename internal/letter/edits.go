package letter

import "slices"

// A replay can send a repaired record in place of the letter's. The letter's never changes: each edit
// is kept beside it, and is known by its place in Content.Edits, counted from 1. Edit 0 is no edit.
// An edit's headers are nil if they are the record's.

// AddEdit keeps an edit, and returns its number. Nil means no edit.
func (l *Letter) AddEdit(edit *Record) int {
	if edit == nil {
		return 0
	}
	for number := range len(l.Edits) + 1 {
		if known := l.Edit(number); (known.Headers == nil) == (edit.Headers == nil) && known.Equal(*edit) {
			return number
		}
	}
	content := *l.Content
	content.Edits = append(slices.Clip(content.Edits), *edit)
	l.Content, l.Size = &content, l.Size+edit.Size()
	return len(content.Edits)
}

// Edit returns an edit by its number.
func (c *Content) Edit(number int) Record {
	if number == 0 {
		return Record{Key: c.Record.Key, Value: c.Record.Value}
	}
	return c.Edits[number-1]
}

// HoldsMessage reports whether a record has the key and the value of the letter, or of an edit.
// A null key passes, since some frameworks lose the key when they write a dead letter.
func (c *Content) HoldsMessage(r Record) bool {
	isSame := func(held Record) bool {
		return SameBytes(r.Value, held.Value) && (r.Key == nil || SameBytes(r.Key, held.Key))
	}
	return !c.Damaged && (isSame(c.Record) || slices.ContainsFunc(c.Edits, isSame))
}
