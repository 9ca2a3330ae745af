// Package servers gives tests a Kafka and a Redis: in-process stand-ins by default, and with the
// build tag "real", those that servers.sh starts.
package servers

import (
	"crypto/rand"
	mathrand "math/rand/v2"
	"net"
	"strings"
	"sync/atomic"
)

// UniqueName keeps tests apart on a shared server.
func UniqueName() string { return strings.ToLower(rand.Text()[:8]) }

// Ports are taken in turn from below those that the system gives out, so that nothing else gets one while its server is down.
const firstPort, ports = 20000, 9000

var lastPort = func() *atomic.Int32 {
	var last atomic.Int32
	last.Store(mathrand.Int32N(ports)) //nolint:gosec // It keeps processes apart.
	return &last
}()

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress() (address string, err error) {
	for range ports {
		var listener *net.TCPListener
		if listener, err = net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: firstPort + int(lastPort.Add(1)%ports)}); err == nil {
			return listener.Addr().String(), listener.Close()
		}
	}
	return "", err
}
