package servers

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
)

// Proxy passes TCP through on loopback, and can break a connection at a chosen moment.
type Proxy struct {
	Address string
	// Trap may be shared by several proxies.
	Trap atomic.Pointer[Trap]
	// StarvesReplicas throws away what a Redis sends to its replicas. A connection that has lost bytes stays starved,
	// because TCP never delivers what comes after a gap, and a replica would apply it.
	StarvesReplicas atomic.Bool

	listener *net.TCPListener
}

// Trap springs once, on the first request that starts with bytes that it matches. It calls Then, and closes the connection.
type Trap struct {
	Matches func(request []byte) bool
	// AfterReply lets the server act on the request, and throws its answer away.
	AfterReply bool
	Then       func()
	Sprung     atomic.Bool

	isTaken atomic.Bool
}

func (t *Trap) spring() {
	if t.Then != nil {
		t.Then()
	}
	t.Sprung.Store(true)
}

// NewProxy listens at once. The server may come later.
func NewProxy(server string) (*Proxy, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	p := &Proxy{Address: listener.Addr().String(), listener: listener}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go p.serve(client, server)
		}
	}()
	return p, nil
}

// Close leaves the connections to end with their servers.
func (p *Proxy) Close() { _ = p.listener.Close() }

func (p *Proxy) serve(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address) //nolint:noctx // Loopback answers at once.
	if err != nil {
		return
	}
	var awaited atomic.Pointer[Trap]
	var isReplica atomic.Bool
	var both sync.WaitGroup
	// pass returns nil to end the connection, or else what to send on.
	pump := func(from, to net.Conn, pass func([]byte) []byte) {
		defer client.Close()
		defer server.Close()
		for buffer := make([]byte, 64<<10); ; {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			passed := pass(buffer[:n])
			if _, err := to.Write(passed); passed == nil || err != nil {
				return
			}
		}
	}
	both.Go(func() {
		pump(client, server, func(request []byte) []byte {
			isReplica.Store(isReplica.Load() || len(request) < 200 && bytes.Contains(request, []byte("PSYNC")))
			if trap := p.Trap.Load(); trap != nil && !trap.isTaken.Load() && trap.Matches(request) && !trap.isTaken.Swap(true) {
				if !trap.AfterReply {
					trap.spring()
					return nil
				}
				awaited.Store(trap)
			}
			return request
		})
	})
	var isStarved bool
	pump(server, client, func(reply []byte) []byte {
		if trap := awaited.Swap(nil); trap != nil {
			trap.spring()
			return nil
		}
		if isStarved = isStarved || isReplica.Load() && p.StarvesReplicas.Load(); isStarved {
			return []byte{}
		}
		return reply
	})
	both.Wait()
	if trap := awaited.Load(); trap != nil {
		// No answer came, so it is still to spring.
		trap.isTaken.Store(false)
	}
}
