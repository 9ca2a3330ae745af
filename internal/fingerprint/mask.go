package fingerprint

import "strings"

const placeholder = "<*>"

// appendMasked replaces each word that holds a digit or an @. That covers ids, numbers, times,
// and network and email addresses. Masked words in a row become one, as a date and a time do.
func appendMasked(to []byte, message string) []byte {
	for message != "" {
		length := wordLength(message)
		word := message[:max(length, 1)]
		message = message[len(word):]
		switch {
		case !strings.ContainsAny(word, "0123456789@"):
			to = append(to, word...)
		case strings.HasSuffix(string(to), placeholder+" "):
			to = to[:len(to)-1]
		default:
			to = append(to, placeholder...)
		}
	}
	return to
}

// wordLength counts punctuation as part of a word only when more of the word follows it.
func wordLength(text string) int {
	length := 0
	for i := range len(text) {
		switch c := text[i]; {
		case isDigit(c) || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c == '_':
			length = i + 1
		case c == '-' || c == '+', i > 0 && (c == '.' || c == ':' || c == '@'):
		default:
			return length
		}
	}
	return length
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
