package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/redrive/redrive/internal/auth"
)

// Auth says who may use the HTTP API. With nothing in it, only loopback is served.
type Auth struct {
	Tokens   []Token   `yaml:"tokens"`
	JWT      []JWT     `yaml:"jwt"`
	Networks []Network `yaml:"networks"`
	// Hosts are further host names under which callers without a credential may reach Redrive.
	Hosts List `yaml:"hosts"`
}

// Token is a bearer token. Its name is what a letter's history shows.
type Token struct {
	Name  string    `yaml:"name"`
	Token string    `yaml:"token"`
	Role  auth.Role `yaml:"role"`
}

// JWT accepts bearer tokens that a shared secret or an OIDC issuer signed.
type JWT struct {
	Secret string `yaml:"secret"`
	Issuer string `yaml:"issuer"`
	// Audience is required with an issuer's keys, since the issuer signs tokens for other services too.
	Audience string `yaml:"audience"`
	// RolesClaim is "roles" if it is not set. Dots lead into objects.
	RolesClaim string `yaml:"rolesClaim"`
	NameClaim  string `yaml:"nameClaim"`
	// Roles maps the claim's values to Redrive's roles.
	Roles map[string]auth.Role `yaml:"roles"`
	// ClientID lets people sign in to the dashboard at the issuer. It is also the audience, if none is set.
	ClientID string `yaml:"clientID"`
	// ClientSecret is left out for a public client.
	ClientSecret string `yaml:"clientSecret"`
	// Scopes are asked for besides openid. They are profile and email if they are not set.
	Scopes List `yaml:"scopes"`
}

// Network grants a role to callers who send no credential.
type Network struct {
	// CIDR lists networks or single addresses.
	CIDR List      `yaml:"cidr"`
	Role auth.Role `yaml:"role"`
	Name string    `yaml:"name"`
}

// NewAuthenticator returns what the auth section describes.
func NewAuthenticator(a Auth) (*auth.Authenticator, error) {
	settings := auth.Settings{Hosts: a.Hosts}
	for i, token := range a.Tokens {
		secret := strings.TrimSpace(token.Token)
		role, err := auth.ParseRole(string(token.Role))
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
		settings.Tokens = append(settings.Tokens, auth.Token{Secret: secret, Caller: auth.Caller{Name: token.Name, Roles: []auth.Role{role}}})
	}
	for i, j := range a.JWT {
		built, err := j.build()
		if err != nil {
			return nil, fmt.Errorf("auth: jwt %d: %w", i+1, err)
		}
		settings.JWTs = append(settings.JWTs, built)
	}
	for i, n := range a.Networks {
		built, err := n.build()
		if err != nil {
			return nil, fmt.Errorf("auth: network %d: %w", i+1, err)
		}
		settings.Networks = append(settings.Networks, built)
	}
	return auth.New(settings), nil
}

func (j JWT) build() (*auth.JWT, error) {
	switch j.Audience = cmp.Or(j.Audience, j.ClientID); {
	case j.ClientID != "" && j.Secret != "":
		return nil, errors.New(`a "clientID" is for an issuer with keys of its own, and so takes no "secret"; the client's is "clientSecret"`)
	case j.ClientID == "" && (j.ClientSecret != "" || len(j.Scopes) > 0):
		return nil, errors.New(`"clientSecret" and "scopes" need a "clientID"`)
	}
	if j.Secret == "" {
		issuer, err := url.Parse(j.Issuer)
		if j.Issuer == "" || err != nil {
			return nil, errors.New(`it needs a "secret", or an "issuer" that is a URL`)
		}
		address, _ := netip.ParseAddr(issuer.Hostname())
		if isLocal := address.IsLoopback() || issuer.Hostname() == "localhost"; issuer.Scheme != "https" && !isLocal {
			return nil, errors.New("the issuer must be an https:// URL, or anyone on the way could supply its keys")
		}
		if j.Audience == "" {
			return nil, errors.New(`an issuer needs an "audience", or a token for any other service would do`)
		}
	}
	if len(j.Roles) == 0 {
		return nil, errors.New(`it needs "roles", from the claim's values to Redrive's roles`)
	}
	built := &auth.JWT{
		Secret: j.Secret, Issuer: j.Issuer, Audience: j.Audience,
		RolesClaim: cmp.Or(j.RolesClaim, "roles"), NameClaim: j.NameClaim, Roles: map[string]auth.Role{},
	}
	if j.ClientID != "" {
		scopes := slices.DeleteFunc(slices.Clone(firstList(j.Scopes, List{"profile", "email"})), func(scope string) bool { return scope == "openid" })
		built.Client = &auth.Client{ID: j.ClientID, Secret: j.ClientSecret, Scopes: append([]string{"openid"}, scopes...)}
	}
	for value, name := range j.Roles {
		var err error
		if built.Roles[value], err = auth.ParseRole(string(name)); err != nil {
			return nil, err
		}
	}
	return built, nil
}

func (n Network) build() (built auth.Network, err error) {
	if built.Role, err = auth.ParseRole(string(n.Role)); err != nil {
		return built, err
	}
	if built.Name = n.Name; len(n.CIDR) == 0 {
		return built, errors.New(`it has no "cidr"`)
	}
	for _, text := range n.CIDR {
		prefix, err := netip.ParsePrefix(text)
		if address, addressErr := netip.ParseAddr(text); addressErr == nil {
			prefix, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return built, fmt.Errorf("%q is neither an address nor a network such as 10.0.0.0/8", text)
		}
		built.Prefixes = append(built.Prefixes, prefix)
	}
	return built, nil
}
