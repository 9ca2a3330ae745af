package webhook

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"

	"github.com/redrive/redrive/internal/letter"
)

// encodedHeader carries, as name=value in percent-encoding, each header that cannot go as it is.
const encodedHeader = "Melp-Encoded-Header"

// These frame or route a request, or say who makes it.
var (
	reservedNames = []string{
		"Host", "Content-Length", "Transfer-Encoding", "Connection", "Keep-Alive", "Upgrade", "Te", "Trailer", "Expect", "Http2-Settings",
		"Authorization", "Cookie", "Forwarded", "Proxy", "X-Real-Ip", "X-Method-Override", "X-Original-Url", "X-Rewrite-Url",
	}
	reservedPrefixes = []string{"Melp-", "Proxy-", "X-Forwarded-", "X-Http-Method", "X-Envoy-"}
)

func (r *Records) headersOf(from letter.Place, record letter.Record) http.Header {
	headers := make(http.Header, len(record.Headers)+len(r.own)+5)
	for _, h := range record.Headers {
		if name := http.CanonicalHeaderKey(h.Name); r.mayCarry(name) && isPlain(h.Value) {
			headers[name] = append(headers[name], string(h.Value))
		} else {
			headers[encodedHeader] = append(headers[encodedHeader], escape(h.Name)+"="+escape(string(h.Value)))
		}
	}
	headers["Melp-Topic"] = []string{from.Topic}
	headers["Melp-Partition"] = []string{strconv.Itoa(int(from.Partition))}
	headers["Melp-Offset"] = []string{strconv.FormatInt(from.Offset, 10)}
	if key := record.Key; key != nil && isPlain(key) {
		headers["Melp-PartitionKey"] = []string{string(key)}
	} else if key != nil {
		headers["Melp-PartitionKey"], headers["Melp-PartitionKey-Encoding"] = []string{escape(string(key))}, []string{"percent"}
	}
	if headers["User-Agent"] == nil {
		headers["User-Agent"] = []string{"redrive"}
	}
	maps.Copy(headers, r.own)
	return headers
}

func (r *Records) mayCarry(name string) bool {
	// Many servers read an underscore as a hyphen.
	seen := name
	if strings.Contains(name, "_") {
		seen = http.CanonicalHeaderKey(strings.ReplaceAll(name, "_", "-"))
	}
	return httpguts.ValidHeaderFieldName(name) && r.own[name] == nil && r.own[seen] == nil && !slices.Contains(reservedNames, seen) &&
		!slices.ContainsFunc(reservedPrefixes, func(prefix string) bool { return strings.HasPrefix(seen, prefix) })
}

// isPlain reports whether bytes reach a server unchanged as a header's value: text with no control character, and no space at an end.
func isPlain(value []byte) bool {
	hasOuterSpace := len(value) > 0 && (value[0] == ' ' || value[len(value)-1] == ' ')
	return !hasOuterSpace && utf8.Valid(value) && !slices.ContainsFunc(value, func(b byte) bool { return b < ' ' || b == 0x7f })
}
