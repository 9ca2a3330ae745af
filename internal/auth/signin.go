package auth

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"golang.org/x/oauth2"
)

// Client is Redrive's registration at an OIDC issuer, for the authorization code flow with PKCE.
type Client struct {
	ID string
	// Secret is empty for a public client.
	Secret string
	Scopes []string
}

// Session is who a request comes from, and how else someone could sign in.
type Session struct {
	// Caller is nil if Refusal says why there is none.
	Caller  *Caller
	Refusal error
	// TakesTokens is false where no credentials are configured, or only networks.
	TakesTokens bool
	// Issuers are those at which people can sign in.
	Issuers []string
}

// Session fails only for a page of another site, and for an issuer that is down.
func (a *Authenticator) Session(r *http.Request) (Session, error) {
	if err := refuseOtherSites(r, Viewer); err != nil {
		return Session{}, err
	}
	s := Session{TakesTokens: len(a.tokens)+len(a.jwts) > 0}
	for _, j := range a.jwts {
		if j.Client != nil {
			s.Issuers = append(s.Issuers, j.Issuer)
		}
	}
	switch caller, err := a.identify(r); {
	case errors.Is(err, ErrIssuerUnavailable):
		return s, err
	case err != nil:
		s.Refusal = err
	default:
		s.Caller = &caller
	}
	return s, nil
}

// Attempt is one try at signing in. The browser keeps it, so that any process can finish what another began.
type Attempt struct {
	Issuer, RedirectURI, Verifier string
}

func (a *Authenticator) clientFor(r *http.Request, attempt Attempt) (*JWT, *oauth2.Config, error) {
	if err := refuseOtherSites(r, Viewer); err != nil {
		return nil, nil, err
	}
	i := slices.IndexFunc(a.jwts, func(j *JWT) bool { return j.Client != nil && j.Issuer == attempt.Issuer })
	if i < 0 {
		return nil, nil, fmt.Errorf("%w: no clientID is configured for that issuer", ErrForbidden)
	}
	j := a.jwts[i]
	found, err := j.discover(r.Context())
	if err != nil {
		return nil, nil, err
	}
	config := &oauth2.Config{ClientID: j.Client.ID, ClientSecret: j.Client.Secret, Scopes: j.Client.Scopes, Endpoint: found.endpoint, RedirectURL: attempt.RedirectURI}
	if j.Client.Secret == "" {
		// Trying Basic first, as oauth2 would, can use up the code.
		config.Endpoint.AuthStyle = oauth2.AuthStyleInParams
	}
	return j, config, nil
}

// BeginSignIn returns the issuer's page to send the browser to.
func (a *Authenticator) BeginSignIn(r *http.Request, attempt Attempt, state string) (string, error) {
	j, config, err := a.clientFor(r, attempt)
	if err != nil {
		return "", err
	}
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(attempt.Verifier)}
	if j.Audience != j.Client.ID {
		options = append(options, oauth2.SetAuthURLParam("audience", j.Audience))
	}
	return config.AuthCodeURL(state, options...), nil
}

// FinishSignIn trades the issuer's code for a bearer token that Redrive accepts.
func (a *Authenticator) FinishSignIn(r *http.Request, attempt Attempt, code string) (string, error) {
	ctx := r.Context()
	j, config, err := a.clientFor(r, attempt)
	if err != nil {
		return "", err
	}
	tokens, err := config.Exchange(withIssuerTimeout(ctx), code, oauth2.VerifierOption(attempt.Verifier))
	if refusal, answered := errors.AsType[*oauth2.RetrieveError](err); answered && refusal.Response.StatusCode < http.StatusInternalServerError {
		return "", fmt.Errorf("%w: the issuer refused the code: %.100s", ErrUnauthenticated, refusal.ErrorCode)
	}
	if err != nil {
		// The cause may quote the issuer's answer, and so a token.
		return "", ErrIssuerUnavailable
	}
	// An ID token is made out to the client, and an access token to an API.
	token := tokens.AccessToken
	if j.Audience == j.Client.ID {
		token, _ = tokens.Extra("id_token").(string)
	}
	_, err = a.identifyByToken(ctx, token)
	return token, err
}
