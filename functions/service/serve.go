package service

import (
	"cmp"
	"context"
	"fmt"
	"net"

	"github.com/redrive/redrive/internal/config"
)

// Listen opens the configured address. Without credentials it refuses any but loopback.
func (s *Service) Listen() (net.Listener, error) {
	listen := cmp.Or(s.config.Listen, config.DefaultListen)
	address, err := net.ResolveTCPAddr("tcp", listen)
	if err != nil {
		return nil, fmt.Errorf("the listen address must be host:port: %w", err)
	}
	if !address.IP.IsLoopback() && !s.api.Auth.HasCredentials() {
		return nil, fmt.Errorf("%s can be reached from other machines, and no credentials are configured; set %s, or listen on %s",
			listen, config.TokenVariable, config.DefaultListen)
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; --listen takes another address", err)
	}
	return listener, nil
}

// Serve does what Run does, and serves the API on the listener, which it closes.
func (s *Service) Serve(ctx context.Context, listener net.Listener) error {
	return s.app.Serve(ctx, listener, s.api, s.Run)
}
