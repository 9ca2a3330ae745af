package fingerprint_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redrive/redrive/internal/fingerprint"
	"github.com/redrive/redrive/internal/letter"
)

const (
	pythonHead    = "Traceback (most recent call last):\n"
	pythonCause   = "\nThe above exception was the direct cause of the following exception:\n\n"
	pythonContext = "\nDuring handling of the above exception, another exception occurred:\n\n"
	pythonPrice   = pythonHead + `  File "/srv/17/shop.py", line 3, in handle
    price(order)
  File "/srv/17/tax.py", line 9, in price
    return order["price"]
           ~~~~~^^^^^^^^^
KeyError: 'price'
`
)

// Each entry is one cause, in the traces that it may come in.
var tracesByCause = []struct {
	title  string
	traces []string
}{
	{"IOException: disk <*> is full", []string{
		"java.io.IOException: disk 1 is full\n\tat shop.Db.write(Db.java:1)\n\tat shop.Orders.save(Orders.java:2)\n",
		"Exception in thread \"pool-1 thread-2\" java.io.IOException: disk 2 is full\n\tat shop.Db.write(Db.java:5)\n" +
			"\tat shop.Db$$SpringCGLIB$$0.write(<generated>)\n\tat shop.Orders.save(Orders.java:2)\n\tat shop.Cut.sho",
		"java.lang.RuntimeException: no\n\tat shop.Db.write(Db.java:3)\n\tat shop.Orders.save(Orders.java:2)\n\tat shop.Main.run(Main.java:1)\n" +
			"Caused by: java.lang.Error: no\n\tat shop.Db.write(Db.java:2)\n\t... 2 more\n" +
			"Caused by: java.io.IOException: disk 3 is full\n\tat shop.Db.write(Db.java:1)\n\t... 2 more\n",
	}},
	{"IOException: disk <*> is full", []string{
		"java.lang.RuntimeException: no\n\tat shop.Db.write(Db.java:3)\n\tat shop.Refunds.save(Refunds.java:2)\n" +
			"Caused by: java.io.IOException: disk 3 is full\n\tat shop.Db.write(Db.java:1)\n\t... 1 common frames omitted\n",
	}},
	{"OutOfStock: item <*>", []string{
		"com.shop.OutOfStock: item 1",
		"java.util.concurrent.ExecutionException: java.lang.RuntimeException: com.shop.OutOfStock: item 2",
		"org.a.AException: no; nested exception is org.a.BException: no; nested exception is com.shop.OutOfStock: item 3",
	}},
	{"KeyError: 'price'", []string{
		pythonPrice,
		"ERROR:shop:gave up\n" + strings.ReplaceAll(pythonPrice, "/srv/17/", `C:\shop\`),
		pythonPrice + pythonCause + pythonHead + "  File \"/a/shop.py\", line 5, in handle\nshop.Failed: order 1\nand more\n",
		pythonPrice + pythonCause + pythonHead + `  File "/a/sh`,
		pythonPrice + pythonContext + pythonHead + "  File \"/srv/17/shop.py\", line 5, in handle\n    raise Failed()\nFailed\n",
		strings.Replace(pythonPrice, "KeyError", "  File \"/v/site-packages/box.py\", line 1, in get\n"+
			"  File \"/usr/lib/python3.11/collections/__init__.py\", line 1, in get\nKeyError", 1),
		`  + Exception Group Traceback (most recent call last):
  |   File "/a/main.py", line 1, in run
  | ExceptionGroup: in a TaskGroup (2 sub-exceptions)
  +-+---------------- 1 ----------------
    | ExceptionGroup: nested (1 sub-exception)
    +-+---------------- 1 ----------------
      | ` + strings.ReplaceAll(pythonPrice, "\n", "\n      | ") + `
      +------------------------------------
    +---------------- 2 ----------------
    | ValueError: another
    +------------------------------------`,
	}},
	{"TimeoutError", []string{
		pythonHead + "  File \"/a/shop.py\", line 5, in handle\n  File \"/a/db.py\", line 5, in load\nTimeoutError\n",
		pythonPrice + pythonContext + pythonHead +
			"  File \"/srv/17/shop.py\", line 5, in handle\n  File \"/srv/17/db.py\", line 5, in load\n    raise TimeoutError\nTimeoutError\n",
	}},
	{"SocketException: Connection refused", []string{
		`Unhandled exception. System.Net.Sockets.SocketException (111): Connection refused
   at System.Net.Sockets.Socket.Connect(EndPoint remoteEP)
   at Shop.Billing.Charge(Order order) in /src/Billing.cs:line 7
--- End of stack trace from previous location ---
   at Shop.Consumer.Consume()`,
		`System.AggregateException: One or more errors occurred. ---> System.Net.Sockets.SocketException: Connection refused
   at Shop.Billing.<Charge>d__3.MoveNext() in C:\src\Billing.cs:line 9
   at System.Runtime.CompilerServices.TaskAwaiter.ThrowForNonSuccess(Task task)
   --- End of inner exception stack trace ---
   at Shop.Consumer+<Consume>d__12.MoveNext()
---> (Inner Exception #1) System.Exception: another
   at Shop.Tax.Rate()<---`,
	}},
	{"TypeError [ERR_INVALID_URL]: Invalid URL", []string{
		`TypeError [ERR_INVALID_URL]: Invalid URL
    at new URL (node:internal/url:1:2)
    at Object.link (/srv/1/mail-4f2a9c.js:3:4)
    at Array.map (<anonymous>)
    at /srv/1/consumer.js:5:6`,
		`/srv/2/consumer.js:9
    throw error;
    ^

Error: order 2 failed
    at wrap (/srv/2/consumer.js:9:1)
    ... 2 lines matching cause stack trace ...
    at run (/srv/2/main.js:1:1) {
  [cause]: TypeError [ERR_INVALID_URL]: Invalid URL
      at parse (/srv/2/node_modules/got/index.js:1:2)
      at link [as render] (C:\Program Files (x86)\mail-77b1e0.js:30:4)
      at async file:///srv/2/consumer.js:50:6 {
    code: 'ERR_INVALID_URL',
    [cause]: 'not an error'
  }
}`,
	}},
	{"panic: nil map", []string{
		"panic: nil map [recovered]\n\tpanic: again\n\ngoroutine 7 [running]:\nshop.(*Tax).rate.func1(0xc000)\n\t/a/tax.go:7 +0x1d\n" +
			"\ngoroutine 1 [sleep]:\nmain.main()\n\t/a/main.go:1 +0x1\n",
		"panic: nil map\n\ngoroutine 9 [running]:\nruntime/debug.Stack()\n\t/go/stack.go:1 +0x1\nmain.recovering()\n\t/b/main.go:1 +0x1\n" +
			"panic({0x1, 0x2})\n\t/go/panic.go:1 +0x1\nencoding/json.Marshal(...)\n\t/go/encode.go:1\nshop.(*Tax).rate.func2(...)\n\t/b/tax.go:9\n" +
			"github.com/a/b.Run()\n\t/go/pkg/mod/github.com/a/b@v1.2.3/b.go:1 +0x1\ncreated by main.main in goroutine 1\n\t/b/main.go:1 +0x1\n",
	}},
	{"card <*> declined", []string{
		"card 1 declined\nshop.charge\n\t/a/pay.go:1\nshop.bill\n\t/a/pay.go:9\nbill order 1\nshop.bill\n\t/a/pay.go:10",
		"card 2 declined\nshop.charge\n\t/b/pay.go:2\nshop.bill\n\t/b/pay.go:8",
	}},
	{"repo.Save: order <*>: not found", []string{"repo.Save: order 1: not found"}},
}

func TestATraceHasTheGroupOfItsCauseHoweverItArrives(t *testing.T) {
	ids := map[string]bool{}
	for _, cause := range tracesByCause {
		id := fingerprint.Group(letter.Failure{Stack: cause.traces[0]})
		ids[id] = true
		for _, trace := range cause.traces {
			for _, failure := range []letter.Failure{
				{Stack: trace}, {Message: trace}, {Stack: strings.ReplaceAll(trace, "\n", "\r\n")}, fingerprint.Parse(trace),
			} {
				assert.Equal(t, cause.title, fingerprint.Title(failure), "%+v", failure)
				assert.Equal(t, id, fingerprint.Group(failure), "%+v", failure)
			}
		}
	}
	assert.Len(t, ids, len(tracesByCause))
}

func TestHeadersSupplyWhatATraceLacks(t *testing.T) {
	pythonFrames, _, _ := strings.Cut(pythonPrice, "KeyError")
	const dotnetFrames, goFrames = "   at Shop.Tax.Rate() in /a/Tax.cs:line 1", "shop.charge\n\t/a/pay.go:1"
	for whole, failure := range map[string]letter.Failure{
		pythonPrice:                             {Type: "KeyError", Message: "'price'", Stack: pythonFrames},
		"System.Exception: no\n" + dotnetFrames: {Type: "System.Exception", Message: "no", Stack: dotnetFrames},
		"declined\n" + goFrames:                 {Message: "bill: declined", Stack: "declined\n" + goFrames},
	} {
		assert.Equal(t, fingerprint.Group(letter.Failure{Stack: whole}), fingerprint.Group(failure), whole)
	}
}

func TestOneWrapperDoesNotMergeItsCauses(t *testing.T) {
	const charge = "shop.Billing.charge(Billing.java:7)"
	groups, titles := map[string]int{}, map[string]int{}
	for _, failure := range []letter.Failure{
		wrapped("java.net.SocketTimeoutException: Timeout order 17", charge),
		wrapped("java.net.SocketTimeoutException: Timeout order 93", charge),
		wrapped("java.lang.NullPointerException", charge),
		{},
	} {
		groups[fingerprint.Group(failure)]++
		titles[fingerprint.Title(failure)]++
	}
	assert.Len(t, groups, 3)
	assert.Equal(t, map[string]int{"SocketTimeoutException: Timeout order <*>": 2, "NullPointerException": 1, "No error recorded": 1}, titles)
}

func TestAFamilyIsATypeAndACallSite(t *testing.T) {
	family := func(cause, frame string) string {
		return fingerprint.Group(wrapped(cause, frame))[:fingerprint.FamilyLength]
	}
	first := family("a.B: one", "shop.Tax.parseV1(Tax.java:1)")
	assert.Equal(t, first, family("a.B: another", "shop.Tax.parseV1(Tax.java:2)"))
	assert.NotEqual(t, first, family("a.C: one", "shop.Tax.parseV1(Tax.java:1)"))
	assert.NotEqual(t, first, family("a.B: one", "shop.Tax.parseV2(Tax.java:1)"))
}
