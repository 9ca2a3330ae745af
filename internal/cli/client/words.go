package client

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/redrive/redrive/internal/terminal"
	"github.com/redrive/redrive/internal/wire"
	"github.com/redrive/redrive/openapi"
)

func number(n int64) string { return humanize.Comma(n) }

func letters(n int64) string {
	if n == 1 {
		return "1 letter"
	}
	return number(n) + " letters"
}

func capital(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

func relative(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return humanize.Time(at)
}

func absolute(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.Local().Format(time.DateTime + " MST") //nolint:gosmopolitan // The user's own zone is meant.
}

// joined leaves out the parts that are empty.
func joined(between string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), between)
}

// after is nothing for a value that was left out.
func after[T any](label string, value *T) string {
	if value == nil {
		return ""
	}
	return label + fmt.Sprint(*value)
}

func topicOn(endpoint, topic string) string {
	if endpoint == "default" {
		endpoint = ""
	}
	return joined("/", endpoint, topic)
}

func place(p *openapi.Place) string {
	if p == nil {
		return ""
	}
	return joined(", ", cmp.Or(topicOn(val(p.Endpoint), val(p.Topic)), "unknown"), after("partition ", p.Partition), after("offset ", p.Offset))
}

var stateStyles = map[string]terminal.Style{
	"open": terminal.Red, "failed": terminal.Red, "replaying": terminal.Cyan, "running": terminal.Cyan, "planning": terminal.Cyan, "planned": terminal.Cyan,
	"replayed": terminal.Green, "done": terminal.Green, "paused": terminal.Yellow, "skipped": terminal.Yellow,
}

func state[T ~string](name T) terminal.Text { return stateStyles[string(name)].Of(name) }

func sparkline(trend []int64) string {
	bars, most := []rune("▁▂▃▄▅▆▇█"), slices.Max(append([]int64{1}, trend...))
	line := make([]rune, len(trend))
	for i, count := range trend {
		if line[i] = '·'; count > 0 {
			line[i] = bars[count*int64(len(bars)-1)/most]
		}
	}
	return string(line)
}

// bytesOf returns nil for null.
func bytesOf(b *openapi.Bytes) []byte {
	if b == nil {
		return nil
	}
	decoded, _ := (&wire.Bytes{Text: b.Text, Base64: b.Base64}).Decode()
	return decoded
}

func encoded(b []byte) *openapi.Bytes {
	if e := wire.BytesOf(b); e != nil {
		return &openapi.Bytes{Text: e.Text, Base64: e.Base64}
	}
	return nil
}

// brief is some bytes on one line.
func brief(b *openapi.Bytes) string {
	const mostBytes, mostCharacters = 32, 200
	switch content := bytesOf(b); {
	case b == nil:
		return "(null)"
	case len(content) == 0:
		return "(empty)"
	case b.Text == nil && len(content) > mostBytes:
		return "0x" + hex.EncodeToString(content[:mostBytes]) + "…"
	case b.Text == nil:
		return "0x" + hex.EncodeToString(content)
	default:
		start := fmt.Sprintf("%.*s", mostCharacters, content)
		if len(start) < len(content) {
			start += "…"
		}
		return start
	}
}
