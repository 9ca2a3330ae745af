package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/avro"
)

// avroType is a schema with its names resolved, which makes it cyclic if it is recursive.
type avroType struct {
	kind, logical string
	// The members are a record's fields, a union's branches, or the item of an array or a map.
	members []*avroType
	// The names are those of a record's fields, or an enum's symbols.
	names       []string
	size, scale int
}

func compileAvro(text string, references []source) (*compiled, error) {
	var cache avro.SchemaCache
	named := avroNames{}
	var root *avroType
	for _, s := range append(references, source{text: text}) {
		bare, err := withoutDefaults(s.text)
		if err != nil {
			return nil, err
		}
		parsed, err := cache.Parse(bare)
		if err != nil {
			return nil, err
		}
		if root, err = named.link(parsed.Root(), ""); err != nil {
			return nil, err
		}
	}
	return &compiled{"avro", root.decode}, nil
}

// withoutDefaults drops what reading never uses. Registries hold schemas whose defaults are
// of the wrong type, and the parser would refuse those.
func withoutDefaults(text string) (string, error) {
	var schema any
	if json.Unmarshal([]byte(text), &schema) != nil {
		return "", errors.New("it is not JSON")
	}
	dropDefaults(schema)
	bare, err := json.Marshal(schema)
	return string(bare), err
}

func dropDefaults(schema any) {
	switch schema := schema.(type) {
	case map[string]any:
		delete(schema, "default")
		for _, member := range schema {
			dropDefaults(member)
		}
	case []any:
		for _, element := range schema {
			dropDefaults(element)
		}
	}
}

// avroNames holds records, enums and fixed types by their full names.
type avroNames map[string]*avroType

func (named avroNames) link(node *avro.SchemaNode, namespace string) (*avroType, error) {
	t := &avroType{kind: node.Type, size: node.Size, scale: node.Scale}
	if node.OkLogicalType() {
		t.logical = node.LogicalType
	}
	var members []*avro.SchemaNode
	switch node.Type {
	case "null", "boolean", "int", "long", "float", "double", "bytes", "string":
	case "record", "error":
		namespace = named.define(node, t)
		for i := range node.Fields {
			t.names, members = append(t.names, node.Fields[i].Name), append(members, &node.Fields[i].Type)
		}
	case "enum", "fixed":
		named.define(node, t)
		t.names = node.Symbols
	case "array":
		members = append(members, node.Items)
	case "map":
		members = append(members, node.Values)
	case "union":
		for i := range node.Branches {
			members = append(members, &node.Branches[i])
		}
	default:
		return named.lookUp(node.Type, namespace)
	}
	for _, member := range members {
		if member == nil {
			return nil, fmt.Errorf("a type may not be named %q", node.Type)
		}
		linked, err := named.link(member, namespace)
		if err != nil {
			return nil, err
		}
		t.members = append(t.members, linked)
	}
	return t, nil
}

func (named avroNames) define(node *avro.SchemaNode, t *avroType) (namespace string) {
	name := fullName(node.Name, node.Namespace)
	named[name] = t
	return name[:strings.LastIndexByte(name, '.')]
}

func (named avroNames) lookUp(name, namespace string) (*avroType, error) {
	for _, scope := range []string{namespace, ""} {
		if t, found := named[fullName(name, scope)]; found {
			return t, nil
		}
	}
	return nil, fmt.Errorf("type %q is not defined", name)
}

// fullName always has a dot, also in the null namespace.
func fullName(name, namespace string) string {
	if strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}
