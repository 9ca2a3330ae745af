package auth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/oauth2"
)

const (
	issuerTimeout = 10 * time.Second
	maxNameLength = 255
)

// JWT accepts tokens that are signed with a shared secret, or by an OIDC issuer.
type JWT struct {
	// Secret is an HMAC key. Without it, the keys come from the issuer's discovery document.
	Secret string
	// Issuer and Audience must match a token's claims, if they are set.
	Issuer   string
	Audience string
	// RolesClaim and NameClaim are claims' names, or paths such as user.roles.
	RolesClaim string
	NameClaim  string
	// Roles maps the values of RolesClaim to roles.
	Roles map[string]Role

	// Client, if set, lets people sign in to the dashboard at the issuer.
	Client *Client

	discovered atomic.Pointer[issuer]
}

type issuer struct {
	endpoint oauth2.Endpoint
	verifier *oidc.IDTokenVerifier
}

func withIssuerTimeout(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, &http.Client{Timeout: issuerTimeout})
}

func (j *JWT) discover(ctx context.Context) (*issuer, error) {
	if known := j.discovered.Load(); known != nil {
		return known, nil
	}
	provider, err := oidc.NewProvider(withIssuerTimeout(ctx), j.Issuer)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrIssuerUnavailable, err)
	}
	found := &issuer{provider.Endpoint(), provider.Verifier(&oidc.Config{ClientID: j.Audience})}
	j.discovered.Store(found)
	return found, nil
}

// errNotMine means that a token is not for these settings, though it may be for others.
var errNotMine = errors.New("no configured secret or issuer signed it")

func (j *JWT) identify(ctx context.Context, token string) (Caller, error) {
	verify := j.verifyWithIssuer
	if j.Secret != "" {
		verify = j.verifyWithSecret
	}
	claims, err := verify(ctx, token)
	if err != nil {
		return Caller{}, err
	}
	caller := Caller{Name: "jwt"}
	for _, path := range []string{j.NameClaim, "email", "preferred_username", "sub"} {
		if name := claim(claims, path); name != nil && name != "" {
			caller.Name = fmt.Sprintf("%.*s", maxNameLength, fmt.Sprint(name))
			break
		}
	}
	for _, value := range claimValues(claim(claims, j.RolesClaim)) {
		if role, isMapped := j.Roles[value]; isMapped {
			caller.Roles = append(caller.Roles, role)
		}
	}
	if len(caller.Roles) == 0 {
		return Caller{}, fmt.Errorf("%w: nothing in the token's %s claim is mapped to a role", ErrForbidden, j.RolesClaim)
	}
	return caller, nil
}

func (j *JWT) verifyWithSecret(_ context.Context, token string) (jwt.MapClaims, error) {
	options := []jwt.ParserOption{jwt.WithValidMethods([]string{"HS256", "HS384", "HS512"}), jwt.WithJSONNumber(), jwt.WithIssuer(j.Issuer)}
	if j.Audience != "" {
		options = append(options, jwt.WithAudience(j.Audience))
	}
	claims := jwt.MapClaims{}
	_, err := jwt.ParseWithClaims(token, claims, func(*jwt.Token) (any, error) { return []byte(j.Secret), nil }, options...)
	if err != nil && !errors.Is(err, jwt.ErrTokenInvalidClaims) {
		return nil, errNotMine
	}
	return claims, err
}

func (j *JWT) verifyWithIssuer(ctx context.Context, token string) (jwt.MapClaims, error) {
	// Looking first spares the issuer a request for every token that is plainly not its own.
	claims := jwt.MapClaims{}
	if _, _, err := jwt.NewParser(jwt.WithJSONNumber()).ParseUnverified(token, claims); err != nil || claims["iss"] != j.Issuer {
		return nil, errNotMine
	}
	found, err := j.discover(ctx)
	if err != nil {
		return nil, err
	}
	_, err = found.verifier.Verify(ctx, token)
	// go-oidc keeps only the text of the cause.
	if err != nil && strings.Contains(err.Error(), "fetching keys") {
		return nil, fmt.Errorf("%w: %w", ErrIssuerUnavailable, err)
	}
	return claims, err
}

// ErrIssuerUnavailable means that a token could not be checked, not that it is wrong.
var ErrIssuerUnavailable = errors.New("the token's issuer does not answer")

// claim tries the whole path as a name first, since claims such as https://example.com/roles have dots.
func claim(claims map[string]any, path string) any {
	if value, found := claims[path]; found && path != "" {
		return value
	}
	first, rest, _ := strings.Cut(path, ".")
	if inner, isObject := claims[first].(map[string]any); isObject && rest != "" {
		return claim(inner, rest)
	}
	return nil
}

// claimValues takes a list, or text with spaces as in a scope.
func claimValues(claim any) (values []string) {
	switch claim := claim.(type) {
	case string:
		return append(strings.Fields(claim), claim)
	case []any:
		for _, item := range claim {
			if value, isText := item.(string); isText {
				values = append(values, value)
			}
		}
	}
	return values
}

// Issuers lists the settings that take their keys from an issuer.
func (a *Authenticator) Issuers() []*JWT {
	return slices.DeleteFunc(slices.Clone(a.jwts), func(j *JWT) bool { return j.Secret != "" })
}

// Ping returns why the issuer cannot be used, if it cannot.
func (j *JWT) Ping(ctx context.Context) error {
	_, err := j.discover(ctx)
	return err
}
