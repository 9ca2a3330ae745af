package config

import (
	"fmt"
	"os"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Within { } or [ ], YAML would take a variable's braces for its own. So while a file is parsed, characters
// that no one types stand in for them.
const openBrace, closeBrace = "\uE000", "\uE001"

var (
	written  = regexp.MustCompile(`\$\{(\w+)\}`)
	variable = regexp.MustCompile(`\$?\$` + openBrace + `\w+` + closeBrace)
)

func hideBraces(text []byte) []byte {
	return written.ReplaceAll(text, []byte("$$"+openBrace+"${1}"+closeBrace))
}

// expand works on parsed values, so that no character of a secret can change the file's structure.
func expand(node *yaml.Node) (err error) {
	node.Value = variable.ReplaceAllStringFunc(node.Value, func(reference string) string {
		name := strings.Trim(reference, "$"+openBrace+closeBrace)
		if strings.HasPrefix(reference, "$$") {
			return "${" + name + "}"
		}
		value, isSet := os.LookupEnv(name)
		if !isSet {
			err = fmt.Errorf("line %d: the environment variable %s is not set", node.Line, name)
		}
		return value
	})
	return err
}
