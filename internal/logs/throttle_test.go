package logs

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestARepeatedWarningIsLoggedTwiceAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		log := Throttle(slog.New(slog.NewTextHandler(&out, nil)))
		for second := range 60 {
			log.Warn("down", "topic", "a", "error", second)
			log.Warn("down", "topic", "b")
			log.With("endpoint", "eu").Warn("down", "topic", "b")
			log.Warn("down", "topic", "a", "error", "another cause")
			log.Info("fine")
			time.Sleep(time.Second)
		}
		assert.Equal(t, 4, strings.Count(out.String(), "topic=a"))
		assert.Equal(t, 4, strings.Count(out.String(), "topic=b"))
		assert.Equal(t, 60, strings.Count(out.String(), "fine"))
	})
}
