package patch_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/patch"
)

func apply(t require.TestingT, document, value string) (string, error) {
	p, err := patch.Parse([]byte(document))
	require.NoError(t, err)
	input := []byte(value)
	out, err := p.Apply(input)
	require.Equal(t, value, string(input))
	return string(out), err
}

func list(operation string, times int) string {
	return "[" + strings.Repeat(operation+",", times-1) + operation + "]"
}

func TestUntouchedBytesStay(t *testing.T) {
	for _, c := range []struct{ name, patch, value, want string }{
		{"numbers", `{"s":"y"}`, `{"id":9007199254740993,"amt":1.10,"s":"x"}`, `{"id":9007199254740993,"amt":1.10,"s":"y"}`},
		{"numbers of the patch", `{"a": [ 1.10, 1E400, "\u00e9<" ]}`, `{}`, `{"a":[1.10,1E400,"\u00e9<"]}`},
		{"frame", `{"a":2}`, "\uFEFF { \"a\" :\t1 , \"b\":\"\\/\" }\r\n", "\uFEFF { \"a\" :\t2 , \"b\":\"\\/\" }\r\n"},
		{"escaped name", `{"a":2}`, `{"\u0061":1}`, `{"\u0061":2}`},
		{"flaws elsewhere", `{"a":2}`, "{\"a\":1,\"b\":\"\xff\",\"b\":\"\\ud83d\"}", "{\"a\":2,\"b\":\"\xff\",\"b\":\"\\ud83d\"}"},
		{"indented add", `{"b":2}`, "{\n  \"a\": 1\n}", "{\n  \"a\": 1,\n  \"b\": 2\n}"},
		{"remove first", `{"a":null}`, `{"a": 1, "b": 2}`, `{"b": 2}`},
		{"remove last", `{"b":null,"c":null}`, "{\n  \"a\": 1,\n  \"b\": 2\n}", "{\n  \"a\": 1\n}"},
		{"merge into a scalar", `{"a":{"b":null,"c":[null]}}`, `{"a":1}`, `{"a":{"c":[null]}}`},
		{"insert first", `[{"op":"add","path":"/0","value":0}]`, `[1, 2]`, `[0, 1, 2]`},
		{"append", `[{"op":"add","path":"/-","value":null}]`, `[1, 2]`, `[1, 2, null]`},
		{"whole value", `[{"op":"replace","path":"","value":1}]`, " {}\n", " 1\n"},
		{"move", `[{"op":"move","from":"/a~1b","path":"/~0"}]`, `{"a/b":[ 1.0 ]}`, `{"~":[ 1.0 ]}`},
		{"move in place", `[{"op":"move","from":"/a","path":"/a"}]`, `{"a":1,"b":2}`, `{"a":1,"b":2}`},
		{"copy is apart", `[{"op":"copy","from":"","path":"/b"},{"op":"remove","path":"/b/a"}]`, `{"a":1}`, `{"a":1,"b":{}}`},
		{"test", `[{"op":"test","path":"","value":{"b":["é"],"a":1}}]`, `{"a":1.0,"b":["\u00e9"]}`, `{"a":1.0,"b":["\u00e9"]}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := apply(t, c.patch, c.value)
			require.NoError(t, err)
			assert.Equal(t, c.want, got)
		})
	}
}

func TestNumbersAreComparedExactly(t *testing.T) {
	for pair, equal := range map[[2]string]bool{
		{"1.10", "1.1"}: true, {"100", "1E+2"}: true, {"0.001", "1e-3"}: true, {"-0", "0e9"}: true, {"10e999999999", "1e1000000000"}: true,
		{"9007199254740993", "9007199254740992"}: false, {"1", "-1"}: false, {"10", "1"}: false, {"1", `"1"`}: false, {"1e-400", "0"}: false,
	} {
		_, err := apply(t, `[{"op":"test","path":"","value":`+pair[0]+`}]`, pair[1])
		assert.Equal(t, equal, err == nil, pair)
	}
}

func TestABadPatchNamesThePlace(t *testing.T) {
	const fine = `{"op":"remove","path":"/a"}`
	for _, c := range [][2]string{
		{``, "empty"},
		{`[]`, "empty"},
		{` {} `, "empty"},
		{`null`, "a patch is a JSON array"},
		{`{"a":}`, "at byte 5"},
		{`{"a":1} {}`, "at byte 8"},
		{`[`, "not valid JSON"},
		{fine, "ambiguous"},
		{`{"a":{"b":1,"b":2}}`, `merge patch: "/a/b" is given twice`},
		{`[` + fine + `,{"op":"add","op":"remove"}]`, `operation 2: "op" is given twice`},
		{`[` + fine + `,1]`, "operation 2: it must be an object"},
		{`[{"path":""}]`, `operation 1: "op" is missing`},
		{`[{"op":"set","path":""}]`, `operation 1: "op" must be add,`},
		{`[{"op":"add","path":"/a"}]`, `operation 1: "value" is missing`},
		{`[{"op":"copy","path":"/a"}]`, `operation 1: "from" is missing`},
		{`[{"op":"remove","path":1}]`, `operation 1: "path" must be a string`},
		{`[{"op":"remove","path":"a"}]`, `operation 1: "path" must be a JSON Pointer`},
		{`[{"op":"remove","path":"/~2"}]`, `operation 1: "path" must be a JSON Pointer`},
		{`[{"op":"remove","path":""}]`, "cannot be removed"},
		{`[{"op":"move","from":"/a","path":"/a/b"}]`, "into itself"},
		{list(fine, patch.MaxOperations+1), "more than 1000 operations"},
		{strings.Repeat(`{"a":`, patch.MaxDepth+1), "nested more than 100"},
		{`[{"op":"remove","path":"` + strings.Repeat("/a", patch.MaxDepth+1) + `"}]`, "more than 100 steps"},
	} {
		_, err := patch.Parse([]byte(c[0]))
		assert.ErrorContains(t, err, c[1])
	}
}

func TestFailuresQuoteOnlyThePatch(t *testing.T) {
	for _, c := range [][3]string{
		{`[{"op":"remove","path":"/a/b/c"}]`, `{"a":{}}`, `operation 1 (remove): "/a/b" does not exist`},
		{`[{"op":"replace","path":"/-","value":1}]`, `[1]`, `operation 1 (replace): "/-" does not exist`},
		{`[{"op":"add","path":"/2","value":1}]`, `[1]`, `operation 1 (add): "/2" is past the end of its array`},
		{`[{"op":"remove","path":"/01"}]`, `[1,2]`, `operation 1 (remove): "/01" is in an array, and does not end in an index`},
		{`[{"op":"remove","path":"/a"}]`, `"secret"`, `operation 1 (remove): the value is neither an object nor an array`},
		{`[{"op":"test","path":"/a","value":"x"}]`, `{"a":"secret"}`, `operation 1 (test): "/a" is not what the test expects`},
		{`[{"op":"test","path":"","value":{"a":1}}]`, `{"a":1,"a":1}`, `operation 1 (test): the value holds an object that has a name more than once`},
		{`[{"op":"remove","path":"/a/b"}]`, `{"a":{"b":1},"a":2}`, `operation 1 (remove): "/a" is a name that its object has more than once`},
		{`{"a":{"b":1}}`, `{"a":{"b":1,"\u0062":2}}`, `"/a/b" is a name that its object has more than once`},
		{`{"a":1}`, `[1]`, `a merge patch needs a value that is a JSON object`},
	} {
		_, err := apply(t, c[0], c[1])
		assert.EqualError(t, err, c[2])
	}
}

func TestOnlyJSONIsPatched(t *testing.T) {
	p, err := patch.Parse([]byte(`{"a":1}`))
	require.NoError(t, err)
	for _, value := range [][]byte{nil, {}, {0, 1}, []byte(`{"a":1,}`), []byte(`{/**/}`), []byte(`{} {}`), []byte(strings.Repeat("[", 1<<20))} {
		_, err := p.Apply(value)
		assert.ErrorIs(t, err, patch.ErrNotJSON)
	}
}

func TestGrowthIsBounded(t *testing.T) {
	_, err := apply(t, list(`{"op":"copy","from":"","path":"/-"}`, 100), `[1]`)
	require.ErrorContains(t, err, "more than 16 MiB")
	_, err = apply(t, list(`{"op":"add","path":"/-","value":1}`, 100), "["+strings.Repeat(" ", 1<<20)+"1]")
	require.ErrorContains(t, err, "more than 16 MiB")
}

func TestAPatchCanBeShared(t *testing.T) {
	p, err := patch.Parse([]byte(`[{"op":"add","path":"/a","value":{"b":[]}},{"op":"add","path":"/a/b/-","value":1}]`))
	require.NoError(t, err)
	value := []byte(`{"c":0}`)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			out, _ := p.Apply(value)
			assert.Equal(t, `{"c":0,"a":{"b":[1]}}`, string(out)) //nolint:testifylint // The bytes matter.
		})
	}
	group.Wait()
}

func order(size int) []byte {
	const item = `{"sku":"A-1042","quantity":3,"price":19.90}`
	return fmt.Appendf(nil, `{"id":9007199254740993,"status":"new","items":%s}`, list(item, size/len(item)))
}

func BenchmarkApply(b *testing.B) {
	p, err := patch.Parse([]byte(`[{"op":"replace","path":"/items/7/price","value":1.10}]`))
	require.NoError(b, err)
	for _, size := range []int{1 << 10, 1 << 20, 10 << 20} {
		value := order(size)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				_, err := p.Apply(value)
				require.NoError(b, err)
			}
		})
	}
}
