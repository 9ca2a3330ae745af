package fingerprint

import "strings"

// maxLocalPart is the limit on what precedes the @ of an email address.
const maxLocalPart = 64

var (
	// What is quoted after one of these words is data. Any other quoted word is taken for the name
	// of a field, a table or a type, which tells causes apart.
	dataLabels = setOf(`id uuid sku token value input string text entry got user username customer account tenant order
		invoice payment product item session email coupon reference integer numeric`)

	// Other absolute paths may be those of URLs, in which every folder counts.
	deployFolders = []string{"/home/", "/Users/", "/root/", "/srv/", "/opt/", "/var/", "/usr/", "/tmp/", "/private/", "/mnt/", "/app/"}
)

// valueLength measures the value that starts a text, if it is one that spans several words.
// read is the part of the message before it.
func valueLength(read, text string, before preceding) int {
	last := byte(' ')
	if read != "" {
		last = read[len(read)-1]
	}
	if isQuote(last) && before.gap != "" {
		if length := quotedDataLength(last, read[:len(read)-1], text, before); length > 0 {
			return length
		}
	}
	switch c := text[0]; {
	case c == '{' && len(text) > 1 && isQuote(text[1]):
		return payloadLength(text)
	case c == '(' && strings.HasSuffix(read, ")="):
		// PostgreSQL writes Key (email)=(value).
		return strings.LastIndexByte(text, ')') + 1
	case c == '[' || c == ':' && !isWordByte(last):
		return ipv6Length(text)
	case last == '?' && before.gap == "?":
		if query := text[:span(text, isInPath)]; strings.Contains(query, "=") {
			return len(strings.TrimRight(query, ":,."))
		}
	case c == '/' && (last == ' ' || isQuote(last)) && hasAnyPrefix(text, deployFolders), isUpper(c) && strings.HasPrefix(text[1:], `:\`):
		return strings.LastIndexAny(text[:span(text, isInPath)], `/\`)
	}
	return 0
}

// quotedDataLength measures a text up to the closing quote, unless it is a name.
func quotedDataLength(quote byte, read, text string, before preceding) int {
	// A quote that touches the word before it closes a quotation, or is an apostrophe.
	opens := read == "" || strings.IndexByte(" =(", read[len(read)-1]) >= 0 || before.word == "b" && len(before.gap) == 1
	isLabelled := strings.Trim(before.gap[:len(before.gap)-1], " :=") == "" &&
		(dataLabels[strings.ToLower(before.word)] || isIDLabel(before.word) || before.word == "b")
	if !opens || !isLabelled {
		return 0
	}
	return closingQuote(quote, text)
}

func closingQuote(quote byte, text string) int {
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == quote && (i+1 == len(text) || !isWordByte(text[i+1])):
			return i
		}
	}
	return 0
}

// payloadLength measures a JSON object or a Python dict, which may be cut short.
func payloadLength(text string) int {
	if end := strings.LastIndexByte(text, '}'); end >= 0 {
		return end + 1
	}
	return len(text)
}

// ipv6Length measures ::1 and [::1]:80. Other forms are one word.
func ipv6Length(text string) int {
	if strings.HasPrefix(text, "::") && len(text) > 2 && isHexDigit(text[2]) {
		return 2 + wordLength(text[2:])
	}
	end := 1 + span(text[1:], func(c byte) bool { return isAlphanumeric(c) || c == ':' || c == '.' || c == '%' })
	if text[0] != '[' || strings.Count(text[:end], ":") < 2 || !strings.HasPrefix(text[end:], "]") {
		return 0
	}
	if port, hasPort := strings.CutPrefix(text[end:], "]:"); hasPort && span(port, isDigit) > 0 {
		return end + len("]:") + span(port, isDigit)
	}
	return end + 1
}

// emailLength allows for apostrophes and for letters outside ASCII, which end other words.
func emailLength(text string) int {
	isInAddress := func(c byte) bool { return isWordByte(c) || c >= 0x80 || strings.IndexByte(".+-'", c) >= 0 }
	at := span(text[:min(len(text), maxLocalPart)], isInAddress)
	if at == 0 || text[0] == '\'' || !strings.HasPrefix(text[at:], "@") {
		return 0
	}
	return at + 1 + wordLength(text[at+1:])
}

func isQuote(c byte) bool  { return c == '\'' || c == '"' }
func isInPath(c byte) bool { return c != ' ' && c != ')' && !isQuote(c) }
