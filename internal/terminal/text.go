// Package terminal writes for people. Whatever text it is given stays text: nothing in it can move the cursor,
// set a colour or turn a line around.
package terminal

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

func isUnseen(c rune) bool {
	return unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c) || c == '\u200b' || c == '\ufeff' || c == '\u2028' || c == '\u2029'
}

// Escape writes control characters, and bytes that are not text, as Go would. Those in keep stay.
func Escape(text, keep string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, isUnseen) {
		return text
	}
	var out strings.Builder
	for text != "" {
		c, size := utf8.DecodeRuneInString(text)
		if isBroken := c == utf8.RuneError && size == 1; isBroken || isUnseen(c) && !strings.ContainsRune(keep, c) {
			out.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		} else {
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

// EscapeJSON adds the escapes that JSON leaves optional and a terminal needs. The meaning stays the same.
func EscapeJSON(text string) string {
	var out strings.Builder
	for {
		at := strings.IndexFunc(text, func(c rune) bool { return c > ' ' && isUnseen(c) })
		if at < 0 {
			return out.String() + text
		}
		c, size := utf8.DecodeRuneInString(text[at:])
		fmt.Fprintf(&out, `%s\u%04x`, text[:at], c)
		text = text[at+size:]
	}
}

// Style is a colour or a weight.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Text is one line in a style.
type Text struct {
	style Style
	text  string
}

// Of returns a value's text in the style.
func (s Style) Of(value any) Text { return Text{s, fmt.Sprint(value)} }

func textOf(value any) Text {
	text, isStyled := value.(Text)
	if !isStyled {
		text = Plain.Of(value)
	}
	text.text = Escape(text.text, "")
	return text
}

func (t Text) paint(hasColour bool) string {
	if !hasColour || t.style == Plain || t.text == "" {
		return t.text
	}
	return "\x1b[" + string(t.style) + "m" + t.text + "\x1b[0m"
}
