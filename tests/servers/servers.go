// Package servers gives tests a Kafka and a Redis: in-process stand-ins by default, and with the
// build tag "real", those that servers.sh starts.
package servers

import (
	"crypto/rand"
	"net"
	"strings"
)

// UniqueName keeps tests apart on a shared server.
func UniqueName() string { return strings.ToLower(rand.Text()[:8]) }

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress() (string, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}
