package patch

import "slices"

const (
	isMissing   = "does not exist"
	isDuplicate = "is a name that its object has more than once"
)

// document is a value under edit.
type document struct {
	root   *node
	copied int
}

func (d *document) apply(op operation) error {
	switch op.name {
	case "add":
		return d.add(op.path, &node{text: op.value})
	case "remove":
		_, err := d.remove(op.path)
		return err
	case "replace":
		target, err := d.get(op.path)
		if err == nil {
			*target = node{text: op.value}
		}
		return err
	case "move":
		return d.move(op.from, op.path)
	case "copy":
		return d.copy(op.from, op.path)
	default:
		return d.test(op.path, &node{text: op.value})
	}
}

func (d *document) get(path pointer) (*node, error) {
	if len(path) == 0 {
		return d.root, nil
	}
	parent, position, err := d.existing(path)
	if err != nil {
		return nil, err
	}
	return parent.members[position].value, nil
}

func (d *document) existing(path pointer) (parent *node, position int, err error) {
	parent, position, err = d.locate(path)
	if err == nil && (position == absent || position >= len(parent.members)) {
		err = path.fails(isMissing)
	}
	return parent, position, err
}

// locate finds where the last step leads, which may be to an absent name or past an array's end.
func (d *document) locate(path pointer) (parent *node, position int, err error) {
	above, step := path[:len(path)-1], path[len(path)-1]
	if parent, err = d.get(above); err != nil {
		return nil, 0, err
	}
	if !parent.isContainer() {
		return nil, 0, above.fails("is neither an object nor an array")
	}
	if err := parent.open(); err != nil {
		return nil, 0, err
	}
	if parent.isObject() {
		position, unique := parent.find(step)
		if !unique {
			return nil, 0, path.fails(isDuplicate)
		}
		return parent, position, nil
	}
	if step == "-" {
		return parent, len(parent.members), nil
	}
	position, isIndex := arrayIndex(step)
	if !isIndex {
		return nil, 0, path.fails("is in an array, and does not end in an index")
	}
	return parent, position, nil
}

func (d *document) add(path pointer, value *node) error {
	if len(path) == 0 {
		d.root = value
		return nil
	}
	parent, position, err := d.locate(path)
	switch {
	case err != nil:
		return err
	case position == absent:
		parent.insert(len(parent.members), path[len(path)-1], value)
	case parent.isObject():
		parent.members[position].value = value
	case position > len(parent.members):
		return path.fails("is past the end of its array")
	default:
		parent.insert(position, "", value)
	}
	return nil
}

func (d *document) remove(path pointer) (*node, error) {
	parent, position, err := d.existing(path)
	if err != nil {
		return nil, err
	}
	value := parent.members[position].value
	parent.remove(position)
	return value, nil
}

func (d *document) move(from, to pointer) error {
	if slices.Equal(from, to) {
		_, err := d.get(from)
		return err
	}
	value, err := d.remove(from)
	if err != nil {
		return err
	}
	return d.add(to, value)
}

func (d *document) copy(from, to pointer) error {
	source, err := d.get(from)
	if err != nil {
		return err
	}
	size := source.size()
	if d.copied += size; d.copied > MaxGrowth {
		return errTooLarge
	}
	return d.add(to, &node{text: source.appendTo(make([]byte, 0, size))})
}

func (d *document) test(path pointer, want *node) error {
	got, err := d.get(path)
	if err != nil {
		return err
	}
	return compare(path, got, want)
}
