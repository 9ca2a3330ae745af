package webhook

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/post"
)

var placeholder = regexp.MustCompile(`%\{(\w*)\}`)

var placeholders = map[string]func(from letter.Place, key []byte) string{
	"topic":        func(from letter.Place, _ []byte) string { return from.Topic },
	"partition":    func(from letter.Place, _ []byte) string { return strconv.Itoa(int(from.Partition)) },
	"offset":       func(from letter.Place, _ []byte) string { return strconv.FormatInt(from.Offset, 10) },
	"partitionkey": func(_ letter.Place, key []byte) string { return string(key) },
}

// template is a URL in parts: each value goes between two texts.
type template struct {
	texts  []string
	values []func(letter.Place, []byte) string
}

func parseTemplate(text string) (t template, err error) {
	t.texts = placeholder.Split(text, -1)
	for _, match := range placeholder.FindAllStringSubmatch(text, -1) {
		value := placeholders[strings.ToLower(match[1])]
		if value == nil {
			return t, fmt.Errorf("url has %s; it takes %%{topic}, %%{partition}, %%{offset} and %%{partitionkey}", match[0])
		}
		t.values = append(t.values, value)
	}
	one, err := post.ParseURL(t.fill(letter.Place{Topic: "topic"}, []byte("1")))
	if err != nil {
		return t, err
	}
	// Anyone who can write a record chooses its key. The topics are the config's.
	if other, err := post.ParseURL(t.fill(letter.Place{Topic: "topic", Partition: 1, Offset: 1}, []byte("2"))); err != nil || other.Host != one.Host {
		return t, errors.New("url may have no placeholder but %{topic} in its host")
	}
	return t, nil
}

func (t template) fill(from letter.Place, key []byte) string {
	var filled strings.Builder
	for i, value := range t.values {
		text := escape(value(from, key))
		if text == "." || text == ".." {
			// Servers take these for steps in the path, even when they are encoded once.
			text = strings.Repeat("%252E", len(text))
		}
		filled.WriteString(t.texts[i])
		filled.WriteString(text)
	}
	filled.WriteString(t.texts[len(t.values)])
	return filled.String()
}

// escape is right for a path and for a query alike.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
