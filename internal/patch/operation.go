package patch

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// operation is one step of a JSON Patch.
type operation struct {
	name       string
	path, from pointer
	value      jsontext.Value
}

func parseOperations(list *node) ([]operation, error) {
	if len(list.members) > MaxOperations {
		return nil, fmt.Errorf("the patch has more than %d operations", MaxOperations)
	}
	operations := make([]operation, len(list.members))
	for i, m := range list.members {
		var err error
		if operations[i], err = parseOperation(m.value); err != nil {
			return nil, fmt.Errorf("operation %d: %w", i+1, err)
		}
	}
	return operations, nil
}

// parseOperation ignores the fields that an operation does not use, as the RFC requires.
func parseOperation(fields *node) (op operation, err error) {
	if !fields.isObject() {
		return op, errors.New(`it must be an object with "op" and "path"`)
	}
	if err := fields.open(); err != nil {
		return op, err
	}
	if op.name, err = stringField(fields, "op"); err != nil {
		return op, err
	}
	switch op.name {
	case "add", "replace", "test":
		if op.value = field(fields, "value"); op.value == nil {
			return op, errors.New(`"value" is missing`)
		}
	case "move", "copy":
		if op.from, err = pointerField(fields, "from"); err != nil {
			return op, err
		}
	case "remove":
	default:
		return op, errors.New(`"op" must be add, remove, replace, move, copy or test`)
	}
	if op.path, err = pointerField(fields, "path"); err != nil {
		return op, err
	}
	if op.name == "remove" && len(op.path) == 0 {
		return op, errors.New(`"path" is the whole value, which cannot be removed`)
	}
	if op.name == "move" && len(op.from) < len(op.path) && slices.Equal(op.from, op.path[:len(op.from)]) {
		return op, errors.New(`"path" is inside "from", and nothing can move into itself`)
	}
	return op, nil
}

func field(object *node, name string) jsontext.Value {
	if position, _ := object.find(name); position != absent {
		return object.members[position].value.text
	}
	return nil
}

func stringField(object *node, name string) (string, error) {
	value := field(object, name)
	if value == nil {
		return "", fmt.Errorf("%q is missing", name)
	}
	if value.Kind() != jsontext.KindString {
		return "", fmt.Errorf("%q must be a string", name)
	}
	return unquote(value), nil
}

func pointerField(object *node, name string) (pointer, error) {
	text, err := stringField(object, name)
	if err != nil {
		return nil, err
	}
	p, err := parsePointer(text)
	if err != nil {
		return nil, fmt.Errorf("%q %w", name, err)
	}
	return p, nil
}
