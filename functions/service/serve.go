package service

import (
	"context"
	"fmt"
	"net"
)

// Listen opens the configured address. Without credentials it refuses any but loopback.
func (s *Service) Listen() (net.Listener, error) {
	address, err := s.app.ListenAddress(s.config.Listen)
	if err != nil {
		return nil, err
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
