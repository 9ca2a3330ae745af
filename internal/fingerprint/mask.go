package fingerprint

import (
	"bytes"
	"strings"
)

const (
	placeholder = "<*>"

	// The cut comes after masking, so that the length of an id cannot move it.
	maxMaskedLength = 300
)

// preceding is what a message has before some place: two words, as masked, and the gap after them.
type preceding struct {
	earlier, word, gap string
	// end is the offset of the gap.
	end int
}

func (p preceding) then(word string, end int) preceding {
	return preceding{earlier: p.word, word: word, end: end}
}

// appendMasked replaces the parts of a message that differ between failures with the same cause.
func appendMasked(to []byte, message string) []byte {
	start := len(to)
	mayHaveEmail := strings.Contains(message, "@")
	var before preceding
	for rest := message; rest != ""; {
		read := message[:len(message)-len(rest)]
		if read == "" || strings.HasSuffix(read, ": ") {
			if opening, length := parserExcerpt(rest); length > 0 {
				to, rest = append(append(to, opening...), placeholder...), rest[len(opening)+length:]
				continue
			}
		}
		before.gap = read[before.end:]
		length := 0
		if mayHaveEmail {
			length = emailLength(rest)
		}
		if length == 0 {
			length = valueLength(read, rest, before)
		}
		if length > 0 {
			to, rest = appendPlaceholder(to, start), rest[length:]
			before = before.then(placeholder, len(read)+length)
			continue
		}
		word := rest[:wordLength(rest)]
		if word == "" {
			to, rest = append(to, rest[0]), rest[1:]
			continue
		}
		rest = rest[len(word):]
		if isMasked(word, rest, before) {
			to, word = appendPlaceholder(to, start), placeholder
		} else {
			to = append(to, word...)
		}
		before = before.then(word, len(message)-len(rest))
	}
	if len(to)-start > maxMaskedLength {
		to = append(to[:start], strings.ToValidUTF8(withoutMiddle(string(to[start:]), maxMaskedLength), "")...)
	}
	return to
}

// appendPlaceholder joins masked words in a row, as those of a date or of a list of ids are.
func appendPlaceholder(to []byte, start int) []byte {
	end := len(to)
	for end > start && strings.IndexByte(" ,/", to[end-1]) >= 0 {
		end--
	}
	if bytes.HasSuffix(to[start:end], []byte(placeholder)) {
		return to[:end]
	}
	return append(to, placeholder...)
}
