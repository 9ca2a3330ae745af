// Package property has what the property tests share. Importing it makes them try the same cases
// on every run, unless -rapid.seed names others.
package property

import (
	"flag"

	"pgregory.net/rapid"

	"github.com/redrive/redrive/internal/letter"
)

func init() {
	for name, value := range map[string]string{"rapid.seed": "20270102", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// Records generates any record that a broker could deliver.
func Records() *rapid.Generator[letter.Record] {
	bytes := rapid.OneOf(
		rapid.SampledFrom([][]byte{nil, {}, []byte("null"), {0}, {0xff, 0xfe}}),
		rapid.SliceOfN(rapid.Byte(), 1, 300),
		rapid.Map(rapid.String(), func(s string) []byte { return []byte(s) }),
	)
	name := rapid.OneOf(rapid.SampledFrom([]string{"a", "b", "", "\xff"}), rapid.String())
	header := rapid.Custom(func(t *rapid.T) letter.Header {
		return letter.Header{Name: name.Draw(t, "name"), Value: bytes.Draw(t, "value")}
	})
	return rapid.Custom(func(t *rapid.T) letter.Record {
		return letter.Record{Key: bytes.Draw(t, "key"), Value: bytes.Draw(t, "value"), Headers: rapid.SliceOfN(header, 0, 8).Draw(t, "headers")}
	})
}
