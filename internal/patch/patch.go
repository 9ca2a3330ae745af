// Package patch edits JSON with a JSON Patch or a merge patch, and leaves every other byte as it was.
// Its errors quote the patch's paths and nothing of the value, so equal failures have equal texts.
package patch

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// MaxOperations bounds the operations of a JSON Patch, and the members of a merge patch.
	MaxOperations = 1000
	// MaxDepth bounds the nesting of a patch, and the steps of a path.
	MaxDepth = 100
	// MaxGrowth bounds the bytes that a patch adds to a value, and those that it copies on the way.
	MaxGrowth = 16 << 20
)

// ErrNotJSON means that there is nothing that a patch could apply to.
var ErrNotJSON = errors.New("the value is not JSON")

var errTooLarge = fmt.Errorf("the patch would add more than %d MiB", MaxGrowth>>20)

// Patch is a checked JSON Patch (RFC 6902) or merge patch (RFC 7396).
type Patch struct {
	operations []operation
	merge      []change
}

// Parse reads an array as a JSON Patch and an object as a merge patch.
func Parse(document []byte) (*Patch, error) {
	_, text, _ := unframe(document)
	if err := checkSyntax(document); err != nil {
		return nil, err
	}
	// A patch is often indented, which should not show in a message of one line.
	compact := jsontext.Value(bytes.Clone(text))
	if err := compact.Compact(); err != nil {
		return nil, err
	}
	root := &node{text: compact}
	if !root.isContainer() {
		return nil, errors.New("a patch is a JSON array (JSON Patch) or a JSON object (merge patch)")
	}
	if err := root.open(); err != nil {
		return nil, err
	}
	if len(root.members) == 0 {
		return nil, errors.New("the patch is empty")
	}
	var p Patch
	var err error
	if root.isObject() {
		p.merge, err = parseMerge(root)
	} else {
		p.operations, err = parseOperations(root)
	}
	if err != nil {
		return nil, err
	}
	return &p, nil
}

func checkSyntax(document []byte) error {
	text := bytes.TrimPrefix(document, byteOrderMark)
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	for {
		_, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return errors.New("the patch is empty")
		}
		if syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err); isSyntax {
			if errors.Is(err, jsontext.ErrDuplicateName) {
				return fmt.Errorf("%s is given twice", placeInPatch(text, syntax.JSONPointer))
			}
			return fmt.Errorf("the patch is not valid JSON: at byte %d", int64(len(document)-len(text))+syntax.ByteOffset)
		} else if err != nil {
			return errors.New("the patch is not valid JSON")
		}
		if decoder.StackDepth() > MaxDepth {
			return fmt.Errorf("the patch is nested more than %d deep", MaxDepth)
		}
		if decoder.StackDepth() > 0 {
			continue
		}
		if rest := bytes.TrimLeft(text[decoder.InputOffset():], whitespace); len(rest) > 0 {
			return fmt.Errorf("the patch is not valid JSON: at byte %d", len(document)-len(rest))
		}
		return nil
	}
}

// placeInPatch counts operations from 1, as every other error does.
func placeInPatch(text []byte, at jsontext.Pointer) string {
	steps, _ := parsePointer(string(at))
	if jsontext.Value(text).Kind() == jsontext.KindBeginArray && len(steps) > 1 {
		index, _ := arrayIndex(steps[0])
		return fmt.Sprintf("operation %d: %q", index+1, steps[1:].String()[1:])
	}
	return fmt.Sprintf("merge patch: %q", at)
}

// Apply returns a patched copy of value. It is safe for concurrent use.
func (p *Patch) Apply(value []byte) ([]byte, error) {
	before, text, after := unframe(value)
	if !jsontext.Value(text).IsValid(lenient...) {
		return nil, ErrNotJSON
	}
	d := document{root: &node{text: text}}
	if p.merge != nil {
		if !d.root.isObject() {
			return nil, errors.New("a merge patch needs a value that is a JSON object")
		}
		if err := merge(d.root, p.merge); err != nil {
			return nil, err
		}
	}
	for i, op := range p.operations {
		if err := d.apply(op); err != nil {
			return nil, fmt.Errorf("operation %d (%s): %w", i+1, op.name, err)
		}
	}
	size := len(before) + d.root.size() + len(after)
	if size > len(value)+MaxGrowth {
		return nil, errTooLarge
	}
	return append(d.root.appendTo(append(make([]byte, 0, size), before...)), after...), nil
}
