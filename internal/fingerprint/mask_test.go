package fingerprint_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redrive/redrive/internal/fingerprint"
	"github.com/redrive/redrive/internal/letter"
)

func titleOf(message string) string { return fingerprint.Title(letter.Failure{Message: message}) }

func TestValuesAreMasked(t *testing.T) {
	for _, value := range []string{
		"17", "-1.5e3", "1,234,567", "1, 2, 3", "deadbeef", "ord_abcdefab", "abcdefab-abcd-abcd-abcd-abcdefabcdef", "0xFF",
		"10.0.0.1", "db.internal:5432", "::1", "[::1]:80", "fe80::1%eth0", "[fe80::a]:443", "dead:beef::cafe",
		"a@example.com", "josé@example.com", "o'brien@example.com",
		"Sat Jan  2 10:35:09 UTC 2027", "Monday, March 1, 2027 9:00 PM", "Sat, 02 Jan 2027 10:35:09 GMT",
		"1.5µs", "2m3s", "30 ms", "1 second", "2 minutes", `{"name": "apple"}`,
	} {
		assert.Equal(t, "saw <*> there", titleOf("saw "+value+" there"), value)
	}
}

func TestDataIsMaskedWithinItsContext(t *testing.T) {
	for message, title := range map[string]string{
		`user "alice" not found`:                                "user \"<*>\" not found",
		"no row with orderId=abcXYZ":                            "no row with orderId=<*>",
		"order 404 not found, zip code 90210":                   "order <*> not found, zip code <*>",
		`Get "https://pay.example/orders/17?by=bob": EOF`:       `Get "https://pay.example/orders/<*>?<*>": EOF`,
		"open /srv/blue/rates.csv: denied":                      "open <*>/rates.csv: denied",
		`open C:\blue\rates.csv: denied`:                        `open <*>\rates.csv: denied`,
		"Key (email)=(bob) already exists":                      "Key (email)=<*> already exists",
		"Duplicate entry 'O'Neil' for key 'name'":               "Duplicate entry '<*>' for key 'name'",
		"Unrecognized token 'abc': was expecting null":          "Unrecognized token '<*>': was expecting null",
		"Unexpected character ('x' (code 120)): expected comma": "Unexpected character (<*>): expected comma",
		"Cannot deserialize `int` from String \"a b\": bad":     "Cannot deserialize `int` from String \"<*>\": bad",
		`Unexpected token 'x', ..."a": x}" is not valid JSON`:   "Unexpected token <*> is not valid JSON",
	} {
		assert.Equal(t, title, titleOf(message))
	}
}

func TestWhatTellsCausesApartIsKept(t *testing.T) {
	for _, message := range []string{
		"status 503", "status:404", "statusCode=429", "HTTP 502", "got 404 Not Found", "404 Client Error", "gateway returned 500",
		"exit status 2", "[Errno 111] refused", "SQLSTATE[23000]", "SQL state [40P01]", "error code 1062", "ORA-00942",
		"bad utf8, UTF-16, sha256 or base64", "not a System.Int32 or int64", "the facade May be gone",
		`column "price" is missing`, "field 'sku' isn't set", "GET /orders/open failed",
	} {
		assert.Equal(t, message, titleOf(message))
	}
}

func TestALongMessageKeepsItsEndWhateverTheLengthOfItsIDs(t *testing.T) {
	chain := strings.Repeat("a step: ", 60) + "disk is full"
	assert.Equal(t, titleOf("order 1: "+chain), titleOf("order 123456: "+chain))
	assert.Regexp(t, "disk is full$", titleOf(chain))
}
