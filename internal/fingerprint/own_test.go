package fingerprint_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redrive/redrive/internal/fingerprint"
)

func TestOwnLinesAreTheApplicationsFrames(t *testing.T) {
	for trace, want := range map[string][]int{
		"a.Oops: no\n\tat java.base/java.util.List.of(List.java:1)\n\tat shop.Bill.pay(Bill.java:2)\n":                             {2},
		"panic: no\n\nruntime.gopanic()\n\t/go/panic.go:1\nshop/bill.Pay()\n\t/src/bill.go:2 +0x1\n":                               {4, 5},
		"Traceback:\n  File \"/app/bill.py\", line 1, in pay\n    x()\n  File \"/usr/lib/python3.11/json.py\", line 2, in load\n":  {1},
		"Error: no\n    at pay (/app/bill.js:1:2)\n    at run (/app/node_modules/x/y.js:3:4)\n    at tick (node:internal/q:5:6)\n": {1},
		"System.Exception: no\n   at System.Int32.Parse(String s)\n   at Shop.Bill.Pay(Order order) in /src/Bill.cs:line 3\n":      {2},
		"no frames at all": nil,
	} {
		assert.Equal(t, want, fingerprint.OwnLines(trace), trace)
	}
}
