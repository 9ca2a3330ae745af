package auth

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzForwardingHeaders(f *testing.F) {
	f.Add("127.0.0.1, [::1]:80", `for="[::ffff:127.0.0.1]";proto=https, for=_hidden`)
	f.Fuzz(func(t *testing.T, forwardedFor, forwarded string) {
		r := &http.Request{RemoteAddr: "192.0.2.1:1", Header: http.Header{"X-Forwarded-For": {forwardedFor}, "Forwarded": {forwarded}}}
		_, isLetIn := identifyByNetwork(r, []Network{loopback})
		require.False(t, isLetIn, "no header makes a stranger local")
	})
}
