package webhook

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/letter"
)

func FuzzTemplates(f *testing.F) {
	f.Add("https://%{topic}.example.com/a/%{partitionKey}?o=%{offset}", []byte("../@x#"))
	f.Fuzz(func(t *testing.T, text string, key []byte) {
		parsed, err := parseTemplate(text)
		if err != nil {
			return
		}
		from := letter.Place{Topic: "topic"}
		usual, usualErr := url.Parse(parsed.fill(from, []byte("1")))
		if filled, err := url.Parse(parsed.fill(from, key)); err == nil && usualErr == nil {
			require.Equal(t, usual.Host, filled.Host, "no key chooses the host")
		}
	})
}
