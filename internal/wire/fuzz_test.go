package wire

import (
	"testing"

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
