package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/redrive/redrive/internal/wire"

	"go.yaml.in/yaml/v3"
)

const maxFileBytes = 1 << 20

// ReadFile reads a YAML file, with ${NAME} replaced from the environment.
func ReadFile(path string) (Config, error) { return ReadFileWith(path, Reading{}) }

// Reading says how to read a file.
type Reading struct {
	// Relaxed passes over unknown keys.
	Relaxed bool
}

// ReadFileWith is ReadFile in another way.
func ReadFileWith(path string, how Reading) (Config, error) {
	file, err := os.Open(path) //nolint:gosec // The operator chooses the path.
	if err != nil {
		return Config{}, fmt.Errorf("read the config: %w", err)
	}
	defer file.Close()
	var c Config
	if err := how.decode(file, &c); err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

func (how Reading) decode(file io.Reader, into *Config) error {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return err
	}
	if len(text) > maxFileBytes {
		return fmt.Errorf("the file is larger than %d bytes", maxFileBytes)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(hideBraces(text)))
	var root *yaml.Node
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil
		case errors.Is(err, io.EOF):
			if err := (checker{how, map[*yaml.Node]reflect.Type{}}).check(root, reflect.TypeFor[Config](), "the file"); err != nil {
				return err
			}
			return root.Decode(into)
		case err != nil:
			return explainSyntax(err)
		case isNull(document.Content[0]):
		case root != nil:
			return fmt.Errorf("line %d: a second YAML document starts here; remove the ---", document.Line)
		default:
			root = document.Content[0]
		}
	}
}

func explainSyntax(err error) error {
	switch text := err.Error(); {
	case strings.Contains(text, "alphabetic or numeric"), strings.Contains(text, "unknown anchor"):
		return fmt.Errorf(`%w; a value that starts with * or & needs quotes, as in "*.DLT"`, err)
	case strings.Contains(text, "did not find expected ','"):
		return fmt.Errorf(`%w; within { } or [ ], a value that has such a bracket itself needs quotes`, err)
	case strings.Contains(text, "cannot start any token"):
		return fmt.Errorf("%w; look for a tab in place of spaces, a ``` line, or a value that starts with @ or %% and needs quotes", err)
	case strings.Contains(text, "mapping values are not allowed"):
		return fmt.Errorf("%w; look there and one line up for a wrong indent, or a colon without a plain space after it", err)
	default:
		return err
	}
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

// checker compares a document with the Go type that it is for, and fills in its variables.
// yaml's own errors would name Go types, and quote values that may be secrets.
// It remembers what it has seen, so that aliases can neither loop nor multiply.
type checker struct {
	Reading
	seen map[*yaml.Node]reflect.Type
}

var yamlUnmarshaler = reflect.TypeFor[yaml.Unmarshaler]()

func (c checker) check(node *yaml.Node, t reflect.Type, name string) error {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	previous, seen := c.seen[node]
	if c.seen[node] = t; previous == t || isNull(node) {
		return nil
	}
	wanted, kind := "a single value", yaml.ScalarNode
	switch t.Kind() { //nolint:exhaustive // The rest are single values.
	case reflect.Struct, reflect.Map:
		wanted, kind = "keys and values", yaml.MappingNode
	case reflect.Slice:
		wanted, kind = "a list, with a - before each item", yaml.SequenceNode
	}
	hasShortForm := reflect.PointerTo(t).Implements(yamlUnmarshaler)

	switch {
	case node.Kind == yaml.ScalarNode && (kind == yaml.ScalarNode || hasShortForm):
		if !seen {
			if err := expand(node); err != nil {
				return err
			}
		}
		return checkValue(node, t, name)
	case node.Kind != kind:
		return fmt.Errorf("line %d: %s must hold %s", node.Line, name, wanted)
	case kind == yaml.MappingNode:
		return c.checkKeys(node, t, name)
	}
	for _, item := range node.Content {
		if err := c.check(item, t.Elem(), "an item of "+name); err != nil {
			return err
		}
	}
	return nil
}

func (c checker) checkKeys(node *yaml.Node, t reflect.Type, name string) error {
	fields := map[string]reflect.Type{}
	if t.Kind() == reflect.Struct {
		for field := range t.Fields() {
			if field.IsExported() {
				fields[field.Tag.Get("yaml")] = field.Type
			}
		}
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		valueType := fields[key.Value]
		switch {
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			valueType = reflect.SliceOf(t)
		case key.ShortTag() == "!!merge":
			valueType = t
		case t.Kind() == reflect.Map:
			if err := c.check(key, t.Key(), name); err != nil {
				return err
			}
			valueType = t.Elem()
		case valueType == nil && c.Relaxed:
			continue
		case valueType == nil:
			// Without a space after the colon, key and value are one word, and the value may be a secret.
			word, _, _ := strings.Cut(key.Value, ":")
			return fmt.Errorf("line %d: unknown key %q; %s takes %s",
				key.Line, word, name, strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
		}
		if err := c.check(value, valueType, key.Value); err != nil {
			return err
		}
	}
	return nil
}

var valueExamples = map[reflect.Type]string{
	reflect.TypeFor[bool](): "true or false", reflect.TypeFor[int64](): "a whole number", reflect.TypeFor[float64](): "a number",
	reflect.TypeFor[time.Duration](): "a time with a unit, such as 30s, 5m or 7d",
}

func checkValue(node *yaml.Node, t reflect.Type, name string) error {
	wanted, isTyped := valueExamples[t]
	if !isTyped {
		return nil
	}
	// The value was taken for text if it had quotes or a variable, so let yaml read it anew.
	node.Tag, node.Style = "", 0
	if length, err := wire.ParseDuration(node.Value); err == nil && t == reflect.TypeFor[time.Duration]() {
		node.Value = length.String()
	}
	if node.Decode(reflect.New(t).Interface()) != nil || node.ShortTag() == "!!float" && t.Kind() != reflect.Float64 {
		return fmt.Errorf("line %d: %s must be %s", node.Line, name, wanted)
	}
	return nil
}
