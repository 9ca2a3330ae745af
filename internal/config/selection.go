package config

import (
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/search"
)

// Selection picks letters, as the API's parameters of the same names do.
type Selection struct {
	State    string  `yaml:"state"`
	Endpoint string  `yaml:"endpoint"`
	Source   string  `yaml:"source"`
	Topic    string  `yaml:"topic"`
	Service  string  `yaml:"service"`
	Group    string  `yaml:"group"`
	Key      *string `yaml:"key"`
	// Since and Until are times in RFC 3339.
	Since string `yaml:"since"`
	Until string `yaml:"until"`
	Q     string `yaml:"q"`
	Where string `yaml:"where"`
}

func (s *Selection) compile() (*search.Matcher, error) {
	if s == nil {
		return nil, errors.New(`it needs "select"; select: {} is every open letter`)
	}
	selection := search.Selection{Text: s.Q, Where: s.Where, Selection: letter.Selection{
		State: letter.State(s.State), Endpoint: s.Endpoint, Source: s.Source, Topic: s.Topic, Service: s.Service, Group: s.Group,
	}}
	if !slices.Contains(letter.States, selection.State) && s.State != "" && selection.State != letter.AnyState {
		return nil, fmt.Errorf("state %q is not one of open, replaying, replayed, dropped and all", s.State)
	}
	if s.Key != nil {
		selection.Key = append([]byte{}, *s.Key...)
	}
	for into, text := range map[**letter.Instant]string{&selection.Since: s.Since, &selection.Until: s.Until} {
		if text == "" {
			continue
		}
		at, err := letter.ParseInstant(text)
		if err != nil {
			return nil, fmt.Errorf("since and until: %w", err)
		}
		*into = &at
	}
	return selection.Compile()
}

// UnmarshalYAML refuses an empty value, which an empty variable gives, and which would select more than was meant.
func (s *Selection) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: select must hold keys and values", node.Line)
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if name, value := pair[0], pair[1]; isNull(value) || value.Kind == yaml.ScalarNode && value.Value == "" && name.Value != "key" {
			return fmt.Errorf("line %d: %s is empty; give a value or leave it out", name.Line, name.Value)
		}
	}
	type fields Selection
	return node.Decode((*fields)(s))
}
