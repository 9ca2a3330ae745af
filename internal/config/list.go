package config

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// List is some names. In YAML it is a sequence or, as on the command line, text with commas.
type List []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (l *List) UnmarshalYAML(node *yaml.Node) error {
	items := []string{node.Value}
	if node.Kind != yaml.ScalarNode {
		if err := node.Decode(&items); err != nil {
			return err
		}
	}
	*l = splitList(items...)
	return nil
}

func splitList(items ...string) List {
	var list List
	for item := range strings.SplitSeq(strings.Join(items, ","), ",") {
		if item = strings.TrimSpace(item); item != "" {
			list = append(list, item)
		}
	}
	return list
}

func firstList(lists ...List) List {
	for _, list := range lists {
		if len(list) > 0 {
			return list
		}
	}
	return nil
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (d *Destination) UnmarshalYAML(node *yaml.Node) error {
	type fields Destination
	return decodeShortOrLong(node, &d.Topic, (*fields)(d))
}

func decodeShortOrLong(node *yaml.Node, short *string, long any) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(short)
	}
	return node.Decode(long)
}
