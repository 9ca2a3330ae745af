// Package auth decides who is calling the HTTP API, and whether they may.
package auth

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"strings"

	"github.com/redrive/redrive/internal/glob"
)

var (
	// ErrUnauthenticated means that a credential is missing or wrong.
	ErrUnauthenticated = errors.New("not signed in")
	// ErrForbidden means that the caller, or the page that it acts for, may not do this.
	ErrForbidden = errors.New("not allowed")
)

// Caller is someone who is let in.
type Caller struct {
	Name string
	Role Role
}

// Token is a static bearer token.
type Token struct {
	Secret string
	Caller
}

// Settings say who is let in.
type Settings struct {
	Tokens []Token
	// Hosts are patterns for the host names, besides localhost, that callers without a credential use.
	Hosts []string
}

// Authenticator is safe for concurrent use.
type Authenticator struct {
	// Looking up a digest takes no longer for a guess that is nearly right.
	tokens map[[sha256.Size]byte]Caller
	hosts  glob.Set
}

// New returns an authenticator. Without credentials it lets in callers on loopback, as admins.
func New(settings Settings) *Authenticator {
	a := &Authenticator{
		tokens: map[[sha256.Size]byte]Caller{},
		hosts:  glob.New(append([]string{"localhost", "*.localhost"}, settings.Hosts...)...),
	}
	for _, token := range settings.Tokens {
		a.tokens[sha256.Sum256([]byte(token.Secret))] = token.Caller
	}
	return a
}

// HasCredentials reports whether callers have to identify themselves.
func (a *Authenticator) HasCredentials() bool { return len(a.tokens) > 0 }

// Authorize returns the caller of a request that needs a role.
func (a *Authenticator) Authorize(r *http.Request, needed Role) (Caller, error) {
	if err := refuseOtherSites(r); err != nil {
		return Caller{}, err
	}
	caller, err := a.identify(r)
	if err == nil && !caller.Role.Includes(needed) {
		err = fmt.Errorf("%w: this needs the role %s, and %s has %s", ErrForbidden, needed, caller.Name, caller.Role)
	}
	return caller, err
}

func (a *Authenticator) identify(r *http.Request) (Caller, error) {
	if !a.HasCredentials() {
		if peer, _ := netip.ParseAddrPort(r.RemoteAddr); !peer.Addr().IsLoopback() {
			return Caller{}, fmt.Errorf("%w: no credentials are configured, so only loopback is served", ErrForbidden)
		}
		return Caller{Name: "local", Role: Admin}, a.refuseReboundName(r)
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return Caller{}, fmt.Errorf(`%w: send "Authorization: Bearer <token>"`, ErrUnauthenticated)
	}
	caller, known := a.tokens[sha256.Sum256([]byte(strings.TrimSpace(token)))]
	if !known {
		return Caller{}, fmt.Errorf("%w: the token is not known", ErrUnauthenticated)
	}
	return caller, nil
}
