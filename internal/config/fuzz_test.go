package config

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzFiles(f *testing.F) {
	f.Add("kafka: a:1, b:2\nroutes: [{topic: &a orders, to: *a}]\nretention: {replayed: 1d12h}\nauth:\n  tokens:\n    - {name: a, token: '${HOME}', role: admin}\n")
	f.Add("\ufeffproducers: {kafka: [{id: a, topic: b}]}\r\nrecovery:\n- select: {q: x, since: 2027-01-02T07:00:00Z}\n  <<: {name: a}\n")
	f.Fuzz(func(t *testing.T, text string) {
		var first, second Config
		if (Reading{}).decode(strings.NewReader(text), &first) == nil {
			require.NoError(t, Reading{Relaxed: true}.decode(strings.NewReader(text), &second))
		}
	})
}
