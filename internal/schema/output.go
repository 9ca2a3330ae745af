package schema

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxDepth = 200
	// Nulls and defaults take no bytes in a value, so its JSON needs a bound of its own.
	baseJSONBytes, maxJSONGrowth, maxJSONBytes = 1 << 20, 256, 64 << 20

	maxDecimalBytes = 1 << 10
	maxPlainScale   = 100
)

var (
	errTooDeep  = fmt.Errorf("the value is nested more than %d deep", maxDepth)
	errTooLarge = errors.New("the value expands too much to decode")
	errNotText  = errors.New("a string is not UTF-8")
)

// output is JSON being written. It keeps the first error, which loops must check.
type output struct {
	json         []byte
	limit, depth int
	err          error
}

func newOutput(payload []byte) output {
	return output{limit: min(baseJSONBytes+maxJSONGrowth*len(payload), maxJSONBytes)}
}

func (o *output) fail(err error) {
	if o.err == nil {
		o.err = err
	}
}

// raw writes a value or a name, after a comma if one is due.
func (o *output) raw(text string) {
	if n := len(o.json); n > 0 && o.json[n-1] != '[' && o.json[n-1] != '{' && o.json[n-1] != ':' {
		o.json = append(o.json, ',')
	}
	if o.json = append(o.json, text...); len(o.json) > o.limit {
		o.fail(errTooLarge)
	}
}

func (o *output) open(bracket string) {
	o.raw(bracket)
	if o.depth++; o.depth > maxDepth {
		o.fail(errTooDeep)
	}
}

func (o *output) close(bracket byte) {
	o.json = append(o.json, bracket)
	o.depth--
}

func (o *output) string(text string) {
	o.raw("")
	var err error
	if o.json, err = jsontext.AppendQuote(o.json, text); err != nil {
		o.fail(errNotText)
	}
}

func (o *output) name(name string) {
	o.string(name)
	o.json = append(o.json, ':')
}

func (o *output) bytes(data []byte) { o.string(base64.StdEncoding.EncodeToString(data)) }

func (o *output) int(n int64) { o.raw(strconv.FormatInt(n, 10)) }

func (o *output) float(f float64, bits int) {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		o.string("NaN")
	case math.IsInf(f, 1):
		o.string("Infinity")
	case math.IsInf(f, -1):
		o.string("-Infinity")
	case size != 0 && (size < 1e-6 || size >= 1<<53):
		// Written in full, the shortest digits would pass for an exact integer.
		o.raw(strconv.FormatFloat(f, 'e', -1, bits))
	default:
		o.raw(strconv.FormatFloat(f, 'f', -1, bits))
	}
}

// time reports false for a year that RFC 3339 cannot express.
func (o *output) time(t time.Time, layout string) bool {
	if t.Before(time.Time{}) || t.UTC().Year() > 9999 {
		return false
	}
	o.string(t.UTC().Format(layout))
	return true
}

// decimal takes the unscaled number in big-endian two's complement.
func (o *output) decimal(unscaled []byte, scale int) {
	if len(unscaled) > maxDecimalBytes {
		o.fail(errTooLarge)
		return
	}
	n, sign := new(big.Int).SetBytes(unscaled), ""
	if len(unscaled) > 0 && unscaled[0] >= 0x80 {
		n.Sub(new(big.Int).Lsh(big.NewInt(1), 8*uint(len(unscaled))), n)
		sign = "-"
	}
	digits := n.String()
	switch {
	case scale < 0 || scale > maxPlainScale:
		digits += "e" + strconv.Itoa(-scale)
	case scale > 0:
		digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
		digits = digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
	}
	o.raw(sign + digits)
}
