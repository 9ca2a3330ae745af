package patch

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// change is one member of a merge patch.
type change struct {
	path   pointer
	value  jsontext.Value
	inside []change
}

func parseMerge(root *node) ([]change, error) {
	if field(root, "op") != nil && field(root, "path") != nil {
		return nil, errors.New(`an object with "op" and "path" is ambiguous: put it in [ ] if it is a JSON Patch operation, ` +
			`or use add operations to set members of those names`)
	}
	count := 0
	return parseChanges(root, nil, &count)
}

func parseChanges(object *node, path pointer, count *int) ([]change, error) {
	if err := object.open(); err != nil {
		return nil, err
	}
	if *count += len(object.members); *count > MaxOperations {
		return nil, fmt.Errorf("the merge patch has more than %d members", MaxOperations)
	}
	changes := make([]change, len(object.members))
	for i, m := range object.members {
		c := change{path: append(slices.Clip(path), unquote(m.name)), value: m.value.text}
		if m.value.isObject() {
			var err error
			if c.inside, err = parseChanges(m.value, c.path, count); err != nil {
				return nil, err
			}
		}
		changes[i] = c
	}
	return changes, nil
}

func merge(object *node, changes []change) error {
	if err := object.open(); err != nil {
		return err
	}
	for _, c := range changes {
		name := c.path[len(c.path)-1]
		position, unique := object.find(name)
		if !unique {
			return c.path.fails(isDuplicate)
		}
		if c.value.Kind() == jsontext.KindNull {
			if position != absent {
				object.remove(position)
			}
			continue
		}
		if position == absent {
			position = len(object.members)
			object.insert(position, name, &node{})
		}
		target := object.members[position].value
		if c.value.Kind() != jsontext.KindBeginObject {
			*target = node{text: c.value}
			continue
		}
		if !target.isObject() {
			*target = node{text: jsontext.Value("{}")}
		}
		if err := merge(target, c.inside); err != nil {
			return err
		}
	}
	return nil
}
