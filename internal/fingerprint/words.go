package fingerprint

import "strings"

// Shorter runs of the letters a to f are mostly English.
const minHexIDLength = 6

var (
	// These look like ids, and are not.
	terms = setOf(`utf8 utf16 utf32 utf8mb4 latin1 cp1252 base32 base58 base64 md5 sha1 sha224 sha256 sha384 sha512 crc32 crc32c
		aes128 aes256 x509 hs256 rs256 es256 ed25519 pkcs1 pkcs8 pkcs12 oauth2 ipv4 ipv6 http2 http3 s3 ec2 k8s i18n lz4 log4j
		int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 datetime64 iso8601 rfc3339 sqlite3 psycopg2 urllib3 boto3
		utf-8 utf-16 utf-32 latin-1 iso-8859-1 sha-1 sha-256 sha-512 accede decade deface defaced efface effaced facade`)

	calendarNames = setOf(`Jan Feb Mar Apr May Jun Jul Aug Sep Sept Oct Nov Dec January February March April June July August
		September October November December Mon Tue Wed Thu Fri Sat Sun Monday Tuesday Wednesday Thursday Friday Saturday Sunday`)

	// These belong to the number before them. The same duration may be given in any of its units.
	unitsAndZones = setOf(`ns us ms s sec secs min mins h nanoseconds microseconds millis millisecond milliseconds second seconds
		minute minutes hour hours day days B KB kB MB GB KiB MiB GiB AM PM am pm
		UTC GMT CET CEST EET EEST WET WEST BST EST EDT CST CDT MST MDT PST PDT IST JST AEST AEDT`)
)

// wordLength counts punctuation as part of a word only when more of the word follows it.
func wordLength(text string) int {
	length := 0
	for i := range len(text) {
		switch c := text[i]; {
		case isWordByte(c):
			length = i + 1
		case c == ':' && i == length && isCodeLabel(text[:i]):
			return length
		case c == '-' || c == '+', i > 0 && (c == '.' || c == ':' || c == '@' || c == '%'):
		case length > 0 && (strings.HasPrefix(text[i:], "µs") || strings.HasPrefix(text[i-1:], "µs")):
		default:
			return length
		}
	}
	return length
}

func isMasked(word, after string, before preceding) bool {
	switch {
	case varies(word):
		return !isCode(word, after, before)
	case before.gap == "=" && isIDLabel(before.word):
		return true
	case before.word == placeholder && strings.Trim(before.gap, " ,") == "":
		return unitsAndZones[word] || calendarNames[word]
	case isUpper(word[0]) && calendarNames[word]:
		after = strings.TrimLeft(after, " ,.")
		return after != "" && isDigit(after[0]) || calendarNames[after[:span(after, isLetter)]]
	}
	return false
}

// varies recognizes ids, numbers, times and addresses by a part that has a digit or is hexadecimal.
func varies(word string) bool {
	isAllHex := true
	for rest := word; rest != ""; {
		part := rest[:span(rest, isAlphanumeric)]
		isHex := span(part, isHexDigit) == len(part)
		if span(part, isLetter) < len(part) || isHex && len(part) >= minHexIDLength {
			if !isTerm(part) {
				return !isTerm(word)
			}
		}
		isAllHex = isAllHex && isHex
		rest = rest[min(len(part)+1, len(rest)):]
	}
	// An IPv6 or hardware address may have no digit, and nor may the hash in Java's Order@cafe.
	return isAllHex && strings.Count(word, ":") >= 2 || strings.Contains(word, "@")
}

func isTerm(word string) bool {
	return len(word) <= len("iso-8859-1") && isLetter(word[0]) && terms[strings.ToLower(word)]
}

func isIDLabel(word string) bool {
	return strings.EqualFold(word, "id") || strings.HasSuffix(word, "Id") || strings.HasSuffix(word, "ID") || strings.HasSuffix(word, "_id")
}
