package wire

import (
	"bufio"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func FuzzBytesAndDurations(f *testing.F) {
	f.Add("1d12h")
	f.Add("/w==\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		back, err := BytesOf([]byte(text)).Decode()
		require.NoError(t, err)
		require.Equal(t, text, string(back))
		if decoded, err := (&Bytes{Base64: &text}).Decode(); err == nil {
			require.NotNil(t, decoded)
		}
		if length, err := ParseDuration(text); err == nil {
			again, err := ParseDuration(length.String())
			require.NoError(t, err)
			require.Equal(t, length, again)
		}
	})
}

func FuzzLines(f *testing.F) {
	f.Add("a\r\n\nb")
	f.Fuzz(func(t *testing.T, text string) {
		lines, plain := Lines(iotest.HalfReader(strings.NewReader(text)), 1<<20), bufio.NewScanner(strings.NewReader(text))
		for plain.Scan() {
			require.True(t, lines.Scan())
			require.Equal(t, plain.Text(), lines.Text())
		}
		require.True(t, plain.Err() != nil || !lines.Scan())
	})
}
