package terminal

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// Output is standard output or standard error. It remembers its first failure.
type Output struct {
	io.Writer
	// Width is zero for a file or a pipe.
	Width     int
	HasColour bool
	Err       error
}

// Open honours NO_COLOR.
func Open(file *os.File) *Output {
	const usualWidth = 80
	out := &Output{Writer: file}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil { //nolint:gosec // A descriptor is small.
		out.Width, out.HasColour = cmp.Or(width, usualWidth), os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	}
	return out
}

// IsTerminal reports whether a person reads it as it is written.
func (o *Output) IsTerminal() bool { return o.Width > 0 }

func (o *Output) write(text string) {
	if o.Err == nil {
		_, o.Err = io.WriteString(o.Writer, text)
	}
}

// Line writes one line, of values that are escaped and put side by side.
func (o *Output) Line(values ...any) {
	var line strings.Builder
	for _, value := range values {
		line.WriteString(textOf(value).paint(o.HasColour))
	}
	o.write(line.String() + "\n")
}

// Block writes text of several lines, indented, and each in the style that it is given by its number and text.
func (o *Output) Block(text string, styleOf func(int, string) Style) {
	var block strings.Builder
	for i, line := range strings.Split(strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n") {
		styled := Text{text: Escape(line, "\t")}
		if styleOf != nil {
			styled.style = styleOf(i, line)
		}
		block.WriteString("  " + styled.paint(o.HasColour) + "\n")
	}
	o.write(block.String())
}

// Bytes are exact in a file or a pipe, and escaped on a terminal.
func (o *Output) Bytes(b []byte) {
	if o.IsTerminal() {
		o.write(Escape(string(b), "\t\n") + "\n")
	} else {
		o.write(string(b))
	}
}

// JSON writes a value for a script.
func (o *Output) JSON(value any) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	o.Err = cmp.Or(o.Err, encoder.Encode(value))
	o.write(EscapeJSON(text.String()))
}

// Ask returns the answer to a question, or io.EOF if nobody is there to give one.
func (o *Output) Ask(ctx context.Context, in io.Reader, question string) (string, error) {
	o.write(Bold.Of(Escape(question, "")).paint(o.HasColour) + " ")
	answers := make(chan string)
	go func() {
		defer close(answers)
		if lines := bufio.NewScanner(in); lines.Scan() {
			answers <- strings.TrimSpace(lines.Text())
		}
	}()
	select {
	case answer, given := <-answers:
		if given {
			return answer, nil
		}
		o.Line()
		return "", io.EOF
	case <-ctx.Done():
		o.Line()
		return "", fmt.Errorf("interrupted: %w", ctx.Err())
	}
}
