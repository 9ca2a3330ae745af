package patch

import (
	"bytes"
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

const whitespace = " \t\r\n"

var byteOrderMark = []byte("\uFEFF")

// A flaw in one member must not keep another from being repaired.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// node is a JSON value that stays plain text until an edit has to look inside it.
type node struct {
	// The text is borrowed from the value or the patch, and is never written to.
	text jsontext.Value

	opened  bool
	members []member
	closing []byte // The whitespace before the closing bracket.
}

// member is an object's member or an array's element, with the bytes around it.
type member struct {
	before, name, colon []byte
	value               *node
	after               []byte
}

// unframe splits off a byte order mark and the whitespace around a value.
func unframe(data []byte) (before, text, after []byte) {
	rest := bytes.TrimLeft(bytes.TrimPrefix(data, byteOrderMark), whitespace)
	text = bytes.TrimRight(rest, whitespace)
	return data[:len(data)-len(rest)], text, rest[len(text):]
}

func (n *node) isObject() bool    { return n.text.Kind() == jsontext.KindBeginObject }
func (n *node) isContainer() bool { return n.isObject() || n.text.Kind() == jsontext.KindBeginArray }

// The text of a node was valid, so only moves that deepen it can keep it from being read.
var errTooDeep = errors.New("the value is nested too deeply")

// open splits a container into its members.
func (n *node) open() error {
	if n.opened {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(n.text), lenient...)
	if _, err := decoder.ReadToken(); err != nil {
		return errTooDeep
	}
	end := 1
	next := func() (gap, text []byte, ok bool) {
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, nil, false
		}
		previous := end
		end = int(decoder.InputOffset())
		return n.text[previous : end-len(value)], n.text[end-len(value) : end], true
	}
	for decoder.PeekKind() != jsontext.KindEndObject && decoder.PeekKind() != jsontext.KindEndArray {
		gap, text, ok := next()
		m := member{before: gap}
		if left, right, hasComma := bytes.Cut(gap, []byte(",")); hasComma {
			n.members[len(n.members)-1].after, m.before = left, right
		}
		if ok && n.isObject() {
			m.name = text
			m.colon, text, ok = next()
		}
		if !ok {
			return errTooDeep
		}
		m.value = &node{text: text}
		if len(n.members) == cap(n.members) {
			// Append grows a long slice by a quarter, which copies a large array many times over.
			n.members = slices.Grow(n.members, max(8, len(n.members)))
		}
		n.members = append(n.members, m)
	}
	n.opened, n.closing = true, n.text[end:len(n.text)-1]
	return nil
}

const absent = -1

// find returns the position of a name in an opened object, or absent.
func (n *node) find(name string) (position int, unique bool) {
	position = absent
	for i := range n.members {
		if !spells(n.members[i].name, name) {
			continue
		}
		if position != absent {
			return position, false
		}
		position = i
	}
	return position, true
}

func spells(quoted []byte, text string) bool {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return string(quoted[1:len(quoted)-1]) == text
	}
	unquoted, err := jsontext.AppendUnquote(nil, quoted)
	return err == nil && string(unquoted) == text
}

// unquote is for the patch's strings, which are known to be valid.
func unquote(quoted []byte) string {
	text, _ := jsontext.AppendUnquote(nil, quoted)
	return string(text)
}

// insert spaces the new member as its neighbors are spaced. An array ignores the name.
func (n *node) insert(position int, name string, value *node) {
	m := member{value: value}
	if n.isObject() {
		m.name, _ = jsontext.AppendQuote(nil, name)
		m.colon = []byte(":")
	}
	if len(n.members) > 0 {
		last := n.members[len(n.members)-1]
		m.before, m.colon = last.before, last.colon
		if position == 0 {
			m.before, n.members[0].before = n.members[0].before, m.before
		}
	}
	n.members = slices.Insert(n.members, position, m)
}

func (n *node) remove(position int) {
	if position == 0 && len(n.members) > 1 {
		n.members[1].before = n.members[0].before
	}
	n.members = slices.Delete(n.members, position, position+1)
}

func (n *node) size() int {
	if !n.opened {
		return len(n.text)
	}
	size := len("{}") + len(n.closing) + max(0, len(n.members)-1)
	for _, m := range n.members {
		size += len(m.before) + len(m.name) + len(m.colon) + m.value.size() + len(m.after)
	}
	return size
}

func (n *node) appendTo(out []byte) []byte {
	if !n.opened {
		return append(out, n.text...)
	}
	out = append(out, n.text[0])
	for i, m := range n.members {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, m.before...), m.name...), m.colon...)
		out = append(m.value.appendTo(out), m.after...)
	}
	return append(append(out, n.closing...), n.text[len(n.text)-1])
}
