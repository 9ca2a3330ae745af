package patch

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// pointer is the steps of a JSON Pointer (RFC 6901). No steps mean the whole value.
type pointer []string

func parsePointer(text string) (pointer, error) {
	if !jsontext.Pointer(text).IsValid() {
		return nil, errors.New(`must be a JSON Pointer such as "/items/0/price", with ~0 for ~ and ~1 for / in a name`)
	}
	if strings.Count(text, "/") > MaxDepth {
		return nil, fmt.Errorf("has more than %d steps", MaxDepth)
	}
	return slices.Collect(jsontext.Pointer(text).Tokens()), nil
}

func (p pointer) String() string {
	var text jsontext.Pointer
	for _, step := range p {
		text = text.AppendToken(step)
	}
	return string(text)
}

// fails names the place of a problem.
func (p pointer) fails(problem string) error {
	if len(p) == 0 {
		return errors.New("the value " + problem)
	}
	return fmt.Errorf("%q %s", p.String(), problem)
}

// arrayIndex takes no sign and no leading zero.
func arrayIndex(step string) (int, bool) {
	index, err := strconv.Atoi(step)
	return index, err == nil && index >= 0 && strconv.Itoa(index) == step
}
