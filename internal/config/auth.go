package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redrive/redrive/internal/auth"
)

// Authenticator returns what the auth section describes.
func (a Auth) Authenticator() (*auth.Authenticator, error) {
	settings := auth.Settings{Hosts: a.Hosts}
	for i, token := range a.Tokens {
		secret := strings.TrimSpace(token.Token)
		role, err := auth.ParseRole(token.Role)
		switch {
		case token.Name == "":
			return nil, fmt.Errorf("auth: token %d has no name", i+1)
		case err != nil:
			return nil, fmt.Errorf("auth: token %s: %w", token.Name, err)
		case secret == "":
			return nil, fmt.Errorf("auth: token %s is empty", token.Name)
		case slices.ContainsFunc(settings.Tokens, func(other auth.Token) bool { return other.Secret == secret }):
			return nil, fmt.Errorf("auth: token %s is the same as an earlier one", token.Name)
		}
		settings.Tokens = append(settings.Tokens, auth.Token{Secret: secret, Caller: auth.Caller{Name: token.Name, Role: role}})
	}
	return auth.New(settings), nil
}
