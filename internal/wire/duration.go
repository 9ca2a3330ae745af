package wire

import (
	"errors"
	"regexp"
	"strconv"
	"time"
)

var days = regexp.MustCompile(`^(\d{1,5})d(.*)$`)

// ParseDuration is time.ParseDuration with days, as in 30d or 1d12h.
func ParseDuration(text string) (time.Duration, error) {
	if parts := days.FindStringSubmatch(text); parts != nil {
		count, _ := strconv.Atoi(parts[1])
		text = strconv.Itoa(24*count) + "h" + parts[2]
	}
	length, err := time.ParseDuration(text)
	if err != nil {
		return 0, errors.New("expected a time with a unit, such as 30s, 5m or 7d")
	}
	return length, nil
}
