package fingerprint

import "strings"

// Parsers quote the input that they reject, often without escaping it. Each pair is the text around
// such an excerpt. With no closing, the excerpt runs to the end of the message.
var excerpts = []struct{ opening, closing string }{
	// Java and Jackson.
	{"For input string: ", ""},
	{"Invalid UUID string: ", ""},
	{"Text '", "' could not be parsed"},
	{"Character ", " is neither a decimal digit"},
	{"Unrecognized token '", "': was expecting"},
	{"Unexpected character (", "): "},
	// Go.
	{"invalid character '", "' "},
	{`parsing "`, `": `},
	{"parsing time ", ""},
	{`invalid duration "`, `"`},
	// Python.
	{"invalid literal for int() with base ", ""},
	{"could not convert string to float: ", ""},
	{"time data '", "' does not match format"},
	{"'", "' is not a valid "},
	// V8.
	{"Unexpected token ", " is not valid JSON"},
	{"Unexpected token ", " in JSON at position"},
	{`"`, `" is not valid JSON`},
	{"Cannot convert ", " to a BigInt"},
	// .NET.
	{"'", "' is an invalid start of a "},
	{"'", "' is an invalid JSON literal"},
	{"'", "' is invalid after a "},
	{"Unexpected character encountered while parsing value: ", ". Path "},
	{"An item with the same key has already been added. Key: ", ""},
}

// parserExcerpt returns the words that open an excerpt at the start of a text, and the excerpt's length.
func parserExcerpt(text string) (string, int) {
	for _, excerpt := range excerpts {
		if text[0] != excerpt.opening[0] {
			continue
		}
		if rest, opens := strings.CutPrefix(text, excerpt.opening); opens {
			if length := strings.LastIndex(rest, excerpt.closing); length > 0 {
				return excerpt.opening, length
			}
		}
	}
	return "", 0
}
