package fingerprint_test

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redrive/redrive/internal/fingerprint"
	"github.com/redrive/redrive/internal/letter"
	_ "github.com/redrive/redrive/tests/property"
)

func wrapped(cause string, frames ...string) letter.Failure {
	const wrapper = "org.springframework.kafka.listener.ListenerExecutionFailedException"
	return letter.Failure{Type: wrapper, Message: "Listener failed", Stack: wrapper + ": Listener failed\n\tat org.springframework.X.y(X.java:1)\n" +
		"Caused by: java.lang.IllegalStateException: in between\nCaused by: " + cause + "\n\tat " + strings.Join(frames, "\n\tat ") +
		"\n\tSuppressed: java.io.IOException: close\n\tCaused by: java.io.IOException: not the cause\n"}
}

func TestFailuresAreGroupedAndTitledByTheirRootCause(t *testing.T) {
	const charge = "shop.Billing.charge(Billing.java:7)"
	groups := []struct {
		title    string
		failures []letter.Failure
	}{
		{"SocketTimeoutException: Timeout order <*>", []letter.Failure{
			wrapped("java.net.SocketTimeoutException: Timeout order 17", charge),
			wrapped("java.net.SocketTimeoutException: Timeout order 93", "java.base/java.net.Socket.read(Socket.java:1)", "app//shop.Billing.charge(Billing.java:81)"),
			{Type: "java.net.SocketTimeoutException", Stack: "java.net.SocketTimeoutException: Timeout order 5\r\n\tat " + charge + "\r\n"},
		}},
		{"NullPointerException", []letter.Failure{wrapped("java.lang.NullPointerException", charge)}},
		{"NullPointerException", []letter.Failure{
			wrapped("java.lang.NullPointerException", "shop.Tax.lambda$rate$0(Tax.java:1)"),
			wrapped("java.lang.NullPointerException", "shop.Tax.lambda$rate$12(Tax.java:9)"),
		}},
		{"IOException: disk <*> is full", []letter.Failure{
			{Type: "java.io.IOException", Message: "Listener failed; disk 1 is full"},
			{Type: "java.io.IOException", Message: "Listener method 'void a.B.c()' threw exception; disk 22 is full"},
			{Type: "java.io.IOException", Message: "disk 3 is full\nand more"},
		}},
		{"dial tcp <*>: no reply for <*> (/orders/<*>) at <*>.", []letter.Failure{
			{Message: "dial tcp 10.0.0.1:5432: no reply for a@example.com (/orders/17) at 2027-01-02 06:59:58."},
			{Message: "dial tcp db-2.internal:80: no reply for b.c+d@example.org (/orders/ab12cd34-aaaa-bbbb) at 2027-01-02T06:59:58.1+01:00."},
		}},
		{"panic: nil map", []letter.Failure{
			{Type: "panic", Message: "nil map", Stack: "runtime.gopanic()\n\t/go/panic.go:1\nshop.(*Billing).charge()\n\t/shop/billing.go:7\n"},
			{Type: "panic", Message: "nil map", Stack: "panic({0x1, 0x2})\n\t/go/panic.go:9 +0x1\nshop.(*Billing).charge(0xc0001)\n\t/shop/billing.go:8 +0x2\n"},
		}},
		{"panic: nil map", []letter.Failure{{Type: "panic", Message: "nil map", Stack: "shop.(*Tax).rate()\n\t/shop/tax.go:7\n"}}},
		{"field name is missing", []letter.Failure{{Message: "field name is missing"}, {Stack: "field name is missing\n"}}},
		{"field age is missing", []letter.Failure{{Message: "field age is missing"}}},
		{"No error recorded", []letter.Failure{{}}},
	}
	ids := map[string]bool{}
	for _, group := range groups {
		id := fingerprint.Group(group.failures[0])
		assert.Regexp(t, `^[0-9a-f]{16}$`, id)
		ids[id] = true
		for _, failure := range group.failures {
			assert.Equal(t, group.title, fingerprint.Title(failure))
			assert.Equal(t, id, fingerprint.Group(failure), "%+v", failure)
		}
	}
	assert.Len(t, ids, len(groups))
}

func TestNumbersNeverSplitAGroup(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, after := rapid.StringN(0, 20, 60).Draw(t, "before"), rapid.StringN(0, 20, 60).Draw(t, "after")
		with := func(n int64) string {
			return fingerprint.Group(letter.Failure{Message: fmt.Sprintf("%s %d %s", before, n, after)})
		}
		require.Equal(t, with(rapid.Int64().Draw(t, "a")), with(rapid.Int64().Draw(t, "b")))
	})
}

// fragments are what the readers of traces and messages look for.
var fragments = []string{
	"\nCaused by: ", "a.B", "a.BError: ", ": ", "\n", "\xff", "\tat x(", strings.Repeat("é", 200), "\tat a.B.c(B.java:1)\n", "\t... 2 more\n",
	"   at A.B()\n", " ---> ", "    at f (a.js:1:2)\n", "  [cause]: Error: ", "  [errors]: [\n", "f()\n\t/a.go:1\n", "panic: ",
	"  File \"a\", line 1, in f\n", pythonCause, pythonContext, "  +-+---- 1\n", "  | ", "'", `"`, "user '", "[", "::", "-", "@", "µs", "{", "?",
}

func TestIDsTimesAndAddressesNeverSplitAGroup(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		id := rapid.SliceOfN(rapid.Byte(), 16, 16).Draw(t, "id")
		moment := time.Unix(rapid.Int64Range(0, 1<<32).Draw(t, "moment"), 0).UTC()
		layout := rapid.SampledFrom([]string{time.UnixDate, time.RFC850, time.RFC1123, time.RFC3339, time.Kitchen}).Draw(t, "layout")
		message := fmt.Sprintf("order %x to %s at %s took %s", id[:4], netip.AddrPortFrom(netip.AddrFrom16([16]byte(id)), 80),
			moment.Format(layout), time.Duration(rapid.Int64().Draw(t, "duration")))
		require.Equal(t, "order <*> to <*> at <*> took <*>", titleOf(message), message)
	})
}

func TestATraceMayBeCutAnywhere(t *testing.T) {
	for _, cause := range tracesByCause {
		for _, trace := range cause.traces {
			for end := range len(trace) {
				require.Len(t, fingerprint.Group(fingerprint.Parse(trace[:end])), 16)
			}
		}
	}
}

// Work that grew with the square of the size would outlast the test's timeout.
func TestAHugeFailureHasAShortTitle(t *testing.T) {
	for _, fragment := range fragments {
		text := strings.Repeat(fragment, 10<<20/len(fragment))
		assert.Less(t, len(fingerprint.Title(letter.Failure{Message: text, Stack: text})), 1000, fragment)
	}
}

func TestAnyFailureHasAShortTitleOfOneLine(t *testing.T) {
	text := rapid.Map(rapid.SliceOf(rapid.OneOf(
		rapid.String(), rapid.SampledFrom(fragments),
	)), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		title := fingerprint.Title(letter.Failure{Type: text.Draw(t, "type"), Message: text.Draw(t, "message"), Stack: text.Draw(t, "stack")})
		require.True(t, title != "" && len(title) < 1000 && utf8.ValidString(title) && !strings.Contains(title, "\n"), "%q", title)
	})
}
