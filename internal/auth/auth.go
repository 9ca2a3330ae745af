// Package auth decides who is calling the HTTP API, and whether they may.
package auth

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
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
	Name  string
	Roles []Role
}

// Token is a static bearer token.
type Token struct {
	Secret string
	Caller
}

// Settings say who is let in.
type Settings struct {
	Tokens   []Token
	JWTs     []*JWT
	Networks []Network
	// Hosts are patterns for the host names, besides localhost, that callers without a credential use.
	Hosts []string
}

// Authenticator is safe for concurrent use.
type Authenticator struct {
	// Looking up a digest takes no longer for a guess that is nearly right.
	tokens   map[[sha256.Size]byte]Caller
	jwts     []*JWT
	networks []Network
	hosts    glob.Set
	isOpen   bool
}

// New returns an authenticator. Without credentials it lets in callers on loopback, as admins.
func New(settings Settings) *Authenticator {
	a := &Authenticator{
		tokens:   map[[sha256.Size]byte]Caller{},
		jwts:     settings.JWTs,
		networks: settings.Networks,
		isOpen:   len(settings.Tokens)+len(settings.JWTs)+len(settings.Networks) == 0,
		hosts:    glob.New(append([]string{"localhost", "*.localhost"}, settings.Hosts...)...),
	}
	for _, token := range settings.Tokens {
		a.tokens[sha256.Sum256([]byte(token.Secret))] = token.Caller
	}
	if a.isOpen {
		a.networks = []Network{loopback}
	}
	return a
}

// HasCredentials reports whether anything says who is let in.
func (a *Authenticator) HasCredentials() bool { return !a.isOpen }

type callerKey struct{}

// WithCaller returns a context that says who is calling. A request that has one needs no credential.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// CallerOf returns the context's caller, if it has one.
func CallerOf(ctx context.Context) (caller Caller, found bool) {
	caller, found = ctx.Value(callerKey{}).(Caller)
	return caller, found
}

// Authorize returns the caller of a request that needs a role.
func (a *Authenticator) Authorize(r *http.Request, needed Role) (Caller, error) {
	if err := refuseOtherSites(r, needed); err != nil {
		return Caller{}, err
	}
	caller, err := a.identify(r)
	if err == nil {
		err = caller.Check(needed)
	}
	return caller, err
}

// Check returns an ErrForbidden unless the caller may do what a role may.
func (c Caller) Check(needed Role) error {
	if !slices.ContainsFunc(c.Roles, func(role Role) bool { return role.Includes(needed) }) {
		return fmt.Errorf("%w: this needs the role %s, and %s has %v", ErrForbidden, needed, c.Name, c.Roles)
	}
	return nil
}

func (a *Authenticator) identify(r *http.Request) (Caller, error) {
	if caller, vouchedFor := CallerOf(r.Context()); vouchedFor {
		return caller, nil
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") && len(a.tokens)+len(a.jwts) > 0 {
		return a.identifyByToken(r.Context(), strings.TrimSpace(token))
	}
	if caller, isListed := identifyByNetwork(r, a.networks); isListed {
		return caller, a.refuseReboundName(r)
	}
	if a.isOpen {
		return Caller{}, fmt.Errorf("%w: no credentials are configured, so only loopback is served", ErrForbidden)
	}
	return Caller{}, fmt.Errorf(`%w: send "Authorization: Bearer <token>"`, ErrUnauthenticated)
}

func (a *Authenticator) identifyByToken(ctx context.Context, token string) (Caller, error) {
	if caller, known := a.tokens[sha256.Sum256([]byte(token))]; known {
		return caller, nil
	}
	refusal := fmt.Errorf("%w: the token is not known", ErrUnauthenticated)
	for _, settings := range a.jwts {
		switch caller, err := settings.identify(ctx, token); {
		case err == nil:
			return caller, nil
		case errors.Is(err, ErrForbidden), errors.Is(err, ErrIssuerUnavailable):
			refusal = err
		case !errors.Is(err, errNotMine) && errors.Is(refusal, ErrUnauthenticated):
			refusal = fmt.Errorf("%w: %w", ErrUnauthenticated, err)
		}
	}
	return Caller{}, refusal
}
