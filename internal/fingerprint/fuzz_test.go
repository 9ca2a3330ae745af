package fingerprint

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/letter"
)

func FuzzTraces(f *testing.F) {
	for _, trace := range []string{
		"a.Wrapper: no\n\tat a.B.c(B.java:1)\nCaused by: a.Oops: order 17\n\tat shop.Bill.pay(Bill.java:2)\n\t... 1 more\n",
		"panic: no 10.0.0.1:80 [recovered]\n\ngoroutine 1 [running]:\nshop/bill.Pay(0x1)\n\t/src/bill.go:2 +0x1\n",
		"  + Exception Group Traceback (most recent call last):\n  |   File \"/app/a.py\", line 1, in pay\n  +-+---- 1 ----\n    | KeyError: 'a@b.c'\n",
		"Error: no\n    at pay (/app/bill.js:1:2) {\n  [cause]: TypeError: x\n      at async /app/a.js:3:4\n}\n",
		"System.Exception: no ---> System.IOException: x\n   at Shop.Bill.<Pay>d__3.MoveNext()\n   --- End of inner exception stack trace ---\n",
	} {
		f.Add("Oops", "2027-01-02T07:00:00Z", trace)
	}
	f.Fuzz(func(t *testing.T, kind, message, trace string) {
		failure := letter.Failure{Type: kind, Message: message, Stack: trace}
		require.Regexp(t, "^[0-9a-f]{16}$", Group(failure))
		require.True(t, utf8.ValidString(Title(failure)))
		require.NotEmpty(t, Title(Parse(trace)))
		for _, line := range OwnLines(trace) {
			require.LessOrEqual(t, line, strings.Count(trace, "\n"))
		}
	})
}
