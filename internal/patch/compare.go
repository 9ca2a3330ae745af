package patch

import (
	"bytes"
	"errors"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

var (
	errDiffers   = errors.New("is not what the test expects")
	errAmbiguous = errors.New("holds an object that has a name more than once")
)

// compare returns nil if the two are equal as JSON: spacing, order of names and spelling aside.
func compare(path pointer, got, want *node) error {
	if err := difference(got, want); err != nil {
		return path.fails(err.Error())
	}
	return nil
}

func difference(got, want *node) error {
	equal := got.text.Kind() == want.text.Kind()
	switch {
	case !equal:
	case got.isContainer():
		return differenceOfMembers(got, want)
	case got.text.Kind() == jsontext.KindString:
		equal = spells(got.text, unquote(want.text))
	case got.text.Kind() == jsontext.KindNumber:
		equal = bytes.Equal(got.text, want.text) || normalize(string(got.text)) == normalize(string(want.text))
	}
	if !equal {
		return errDiffers
	}
	return nil
}

func differenceOfMembers(got, want *node) error {
	if err := errors.Join(got.open(), want.open()); err != nil {
		return err
	}
	positions := map[string]int{}
	if got.isObject() {
		for i, m := range got.members {
			name, err := jsontext.AppendUnquote(nil, m.name)
			if err != nil {
				return errDiffers
			}
			if _, seen := positions[string(name)]; seen {
				return errAmbiguous
			}
			positions[string(name)] = i
		}
	}
	if len(got.members) != len(want.members) {
		return errDiffers
	}
	for i, m := range want.members {
		position, found := i, true
		if got.isObject() {
			position, found = positions[unquote(m.name)]
		}
		if !found {
			return errDiffers
		}
		if err := difference(got.members[position].value, m.value); err != nil {
			return err
		}
	}
	return nil
}

// normalize spells equal numbers alike. It does no arithmetic, so 1e999999999 costs nothing.
func normalize(number string) string {
	mantissa, power, hasPower := strings.Cut(strings.ToLower(number), "e")
	unsigned := strings.TrimPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(unsigned, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return "0"
	}
	exponent := int64(len(digits) - len(fraction))
	if hasPower {
		written, err := strconv.ParseInt(power, 10, 62)
		if err != nil {
			return number
		}
		exponent += written
	}
	sign := mantissa[:len(mantissa)-len(unsigned)]
	return sign + "." + strings.TrimRight(digits, "0") + "e" + strconv.FormatInt(exponent, 10)
}
