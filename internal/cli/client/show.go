package client

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/redrive/redrive/internal/terminal"
	"github.com/redrive/redrive/openapi"
)

const (
	mostShownBytes = 16 << 10
	mostShownLines = 60
)

type show struct {
	ID     id   `arg:"" help:"The letter."`
	Value  bool `xor:"part" help:"Write only the value: its exact bytes, unless to a terminal."`
	Key    bool `xor:"part" help:"Write only the key, in the same way."`
	Full   bool `xor:"part" help:"Leave out nothing of a long value or trace."`
	Remote `embed:""`
}

func (*show) Help() string {
	return `Examples:

	redrive show 42
	redrive show 42 --value > order.json`
}

func (c *show) Run(ctx context.Context, s *session) error {
	l, err := read[openapi.Letter](s.GetLetter(ctx, int64(c.ID)))
	if err != nil {
		return err
	}
	if c.Value || c.Key {
		part := l.Value
		if c.Key {
			part = l.Key
		}
		if l.Value == nil && l.Tombstone == nil {
			return errors.New(val(l.Problem))
		}
		if part == nil {
			return errors.New("it is null, which no file can stand for")
		}
		s.Out.Bytes(bytesOf(part))
		return s.Out.Err
	}
	return s.present(l, func() { c.describe(s.Out, &l) })
}

func (c *show) describe(out *terminal.Output, l *openapi.Letter) {
	origin := l.Origin
	out.Line(terminal.Bold.Of(fmt.Sprint("#", l.ID)), " ", state(l.State), "  ", terminal.Bold.Of(l.Title))
	key := brief(l.Key)
	if l.DecodedKey != nil {
		key = val(l.DecodedKey.Text)
	}
	out.Facts("Key", key,
		"Failed in", place(&openapi.Place{Endpoint: origin.Endpoint, Topic: origin.Topic, Partition: origin.Partition, Offset: origin.Offset}),
		"Service", val(origin.Service), "Read from", place(&l.Source), "Failed at", absolute(l.FailedAt), "Group", l.Group,
		"Came of", after("a replay of #", l.LinkedTo), "Problem", terminal.Yellow.Of(val(l.Problem)))

	c.describeValue(out, l)
	describeFailure(out, l.Failure, c.Full)
	if len(l.Headers) > 0 {
		var headers []any
		for _, h := range l.Headers {
			value := brief(h.Value)
			if h.Number != nil {
				value = fmt.Sprintf("%s (0x%x)", *h.Number, bytesOf(h.Value))
			}
			headers = append(headers, fmt.Sprintf("%.100s", h.Name), value)
		}
		section(out, "Headers")
		out.Facts(headers...)
	}
	section(out, "History")
	for _, e := range l.History {
		edited := ""
		if e.Value != nil || e.Key != nil || e.RemovedKey != nil || e.Headers != nil {
			edited = "edited"
		}
		out.Line("  ", terminal.Dim.Of(absolute(e.At)), "  ", joined("; ", joined(" ", string(e.Event), after("by ", e.By), after("in job ", e.Job)),
			after("to ", opt(place(e.To))), edited, val(e.Reason), val(e.Error), val(e.Note), val(val(e.Failure).Cause)))
	}
}

func section(out *terminal.Output, title string, notes ...string) {
	out.Line()
	out.Line(terminal.Bold.Of(title), terminal.Dim.Of(after(" ", opt(joined(", ", notes...)))))
}

func (c *show) describeValue(out *terminal.Output, l *openapi.Letter) {
	if l.Value == nil {
		section(out, "Value", "null")
		return
	}
	value, decoded := bytesOf(l.Value), val(l.Decoded)
	section(out, "Value", humanize.IBytes(uint64(len(value))), val((*string)(decoded.Type)), after("schema ", l.SchemaID), val(decoded.Problem))
	if decoded.Text != nil {
		value = []byte(*decoded.Text)
	}
	isCut := len(value) > mostShownBytes && !c.Full
	// Indenting leaves the text of each number as it is. Deep nesting would make it huge.
	var indented bytes.Buffer
	switch {
	case isCut:
		value = value[:mostShownBytes]
	case len(value) <= mostShownBytes && json.Indent(&indented, value, "", "  ") == nil && indented.Len() < 16*mostShownBytes:
		value = indented.Bytes()
	}
	if l.Value.Text == nil && decoded.Text == nil {
		value = []byte(hex.Dump(value))
	}
	if out.Block(string(value), nil); isCut {
		out.Line(terminal.Dim.Of("  … --full or --value shows all of it."))
	}
}

// In Go a frame's function is not indented, and its file on the next line is.
var goLocation = regexp.MustCompile(`\.(go|s):\d`)

// describeFailure folds a long trace down to its messages and the application's frames.
func describeFailure(out *terminal.Output, f *openapi.Failure, isFull bool) {
	if f == nil {
		return
	}
	section(out, "Failure")
	if f.Stack == nil {
		out.Block(joined(": ", val(f.Type), val(f.Message)), nil)
		return
	}
	var kept []string
	var styles []terminal.Style
	lines, folded := strings.Split(strings.TrimRight(*f.Stack, "\n"), "\n"), 0
	if cause := val(f.Cause); !strings.Contains(*f.Stack, cause) {
		kept, styles = append(kept, strings.ReplaceAll(cause, "\n", " ")), append(styles, terminal.Plain)
	}
	for i, line := range lines {
		style := terminal.Plain
		if _, isOwn := slices.BinarySearch(val(f.OwnLines), int64(i)); isOwn {
			style = terminal.Cyan
		} else if strings.HasPrefix(line, "\t") || strings.HasPrefix(line, " ") || i+1 < len(lines) && goLocation.MatchString(lines[i+1]) {
			style = terminal.Dim
		}
		if !isFull && (style == terminal.Dim && f.OwnLines != nil || len(kept) == mostShownLines) {
			folded++
			continue
		}
		kept, styles = append(kept, strings.TrimSuffix(line, "\r")), append(styles, style)
	}
	if out.Block(strings.Join(kept, "\n"), func(i int, _ string) terminal.Style { return styles[i] }); folded > 0 {
		out.Line(terminal.Dim.Of(fmt.Sprintf("  … and %d more lines, which --full shows.", folded)))
	}
}
