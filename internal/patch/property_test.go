package patch_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/redrive/redrive/tests/property"
)

var (
	spaces = rapid.SampledFrom([]string{"", "", " ", "\n\t"})
	names  = rapid.SampledFrom([]string{"a", "b", "c"})
	paths  = rapid.StringMatching(`/[ab01](/[ab01])?`)
)

func drawValue(t *rapid.T, depth int, scalars ...string) string {
	kind := rapid.IntRange(0, 2).Draw(t, "kind")
	if depth == 0 || kind == 2 {
		return rapid.SampledFrom(scalars).Draw(t, "scalar")
	}
	if kind == 0 {
		return drawObject(t, depth, scalars...)
	}
	elements := make([]string, rapid.IntRange(0, 3).Draw(t, "length"))
	for i := range elements {
		elements[i] = spaced(t, drawValue(t, depth-1, "1.10", `"x"`))
	}
	return "[" + spaced(t, strings.Join(elements, ",")) + "]"
}

func drawObject(t *rapid.T, depth int, scalars ...string) string {
	var members []string
	for _, name := range rapid.SliceOfNDistinct(names, 1, 3, rapid.ID).Draw(t, "names") {
		members = append(members, spaced(t, `"`+name+`"`)+":"+spaced(t, drawValue(t, depth-1, scalars...)))
	}
	return "{" + strings.Join(members, ",") + "}"
}

func spaced(t *rapid.T, text string) string {
	return spaces.Draw(t, "before") + text + spaces.Draw(t, "after")
}

func TestOperationsAgreeWithAnotherImplementation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := drawObject(t, 3, "1.10", `"x"`, "true")
		for range 30 {
			op := rapid.SampledFrom([]string{"add", "remove", "replace", "move", "copy", "test"}).Draw(t, "op")
			from, path := paths.Draw(t, "from"), paths.Draw(t, "path")
			if strings.HasPrefix(path, from+"/") {
				continue
			}
			document := fmt.Sprintf(`[{"op":%q,"from":%q,"path":%q,"value":%s}]`, op, from, path, drawValue(t, 1, "1.10", `"x"`))
			oracle, err := jsonpatch.DecodePatch([]byte(document))
			require.NoError(t, err)
			want, wantErr := oracle.Apply([]byte(value))
			got, err := apply(t, document, value)
			require.Equal(t, wantErr == nil, err == nil, "%s on %s: %v, %v", document, value, wantErr, err)
			if err == nil {
				require.JSONEq(t, string(want), got)
				value = got
			}
		}
	})
}

func TestMergesAgreeWithAnotherImplementation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value, document := drawObject(t, 3, "1", `"x"`, "null"), drawObject(t, 3, "2", "null")
		want, err := jsonpatch.MergePatch([]byte(value), []byte(document))
		require.NoError(t, err)
		got, err := apply(t, document, value)
		require.NoError(t, err)
		require.JSONEq(t, string(want), got)
	})
}

func TestAnEditThatIsUndoneLeavesNoTrace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := spaced(t, drawObject(t, 4, "1.10", `"\u00e9"`, "9007199254740993", "null"))
		// The test opens every container, so all of the value is taken apart and put together.
		document := `[{"op":"add","path":"/new","value":1},{"op":"remove","path":"/new"},{"op":"test","path":"","value":` + value + `}]`
		require.True(t, json.Valid([]byte(document)))
		got, err := apply(t, document, value)
		require.NoError(t, err)
		require.Equal(t, value, got)
	})
}
