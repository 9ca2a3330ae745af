package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/redrive/redrive/internal/auth"
	"github.com/redrive/redrive/internal/budget"
)

// Session is who is calling, and how to sign in.
type Session struct {
	Name         string      `json:"name,omitempty"`
	Roles        []auth.Role `json:"roles"             nullable:"false" enum:"producer,viewer,operator,admin" doc:"Every role whose routes the caller may use."`
	Refusal      string      `json:"refusal,omitempty" doc:"Why there are none."`
	TakesTokens  bool        `json:"takesTokens"`
	Issuers      []string    `json:"issuers,omitempty" nullable:"false" doc:"The OIDC issuers at which people can sign in."`
	MaxBodyBytes int         `json:"maxBodyBytes,omitempty" doc:"Set on Lambda, where a larger import must come in parts."`
}

// SignInAttempt is the same in both steps of a sign-in.
type SignInAttempt struct {
	Issuer      string `json:"issuer"      maxLength:"2048"`
	RedirectURI string `json:"redirectUri" maxLength:"2048"`
	Verifier    string `json:"verifier"    minLength:"43" maxLength:"128" doc:"PKCE's code verifier."`
}

// SignInStart asks for the issuer's page.
type SignInStart struct {
	SignInAttempt
	State string `json:"state" minLength:"16" maxLength:"256"`
}

// SignInPage is where to send the browser.
type SignInPage struct {
	URL string `json:"url"`
}

// SignInCode is what the issuer sent the browser back with.
type SignInCode struct {
	SignInAttempt
	Code string `json:"code" maxLength:"8192"`
}

// SignedIn has a bearer token.
type SignedIn struct {
	Token string `json:"token"`
}

// Requested gives a handler the request itself.
type Requested struct {
	request *http.Request
}

// Resolve implements huma.Resolver.
func (in *Requested) Resolve(ctx huma.Context) []error {
	in.request, _ = humago.Unwrap(ctx)
	return nil
}

type signInInput[Body any] struct {
	Requested
	Body Body
}

func (a *API) addSession() {
	step := func(id, route, summary, description string) huma.Operation {
		op := operation("Signing in", id, route, summary, description, http.StatusForbidden, http.StatusServiceUnavailable)
		if op.Method == http.MethodPost {
			// A stranger must not hold room that others wait for.
			op.MaxBodyBytes, op.Errors = budget.Free, append(op.Errors, http.StatusUnauthorized)
		}
		return op
	}
	register(a, public, step("getSession", "GET /v1/session", "Who am I?", "Takes a credential, and needs none."),
		func(_ context.Context, in *Requested) (*answer[Session], error) {
			found, err := a.Auth.Session(in.request)
			out := Session{Roles: []auth.Role{}, TakesTokens: found.TakesTokens, Issuers: found.Issuers, MaxBodyBytes: a.MaxResponseBytes}
			if found.Caller != nil {
				out.Name, out.Roles = found.Caller.Name, found.Caller.Granted()
			} else if found.Refusal != nil {
				out.Refusal = found.Refusal.Error()
			}
			return &answer[Session]{out}, err
		})

	register(a, public, step("beginSignIn", "POST /v1/session/begin", "Begin to sign in at an issuer", "OIDC's authorization code flow, with PKCE."),
		func(_ context.Context, in *signInInput[SignInStart]) (*answer[SignInPage], error) {
			page, err := a.Auth.BeginSignIn(in.request, auth.Attempt(in.Body.SignInAttempt), in.Body.State)
			return &answer[SignInPage]{SignInPage{page}}, err
		})

	register(a, public, step("finishSignIn", "POST /v1/session/finish", "Finish signing in", "Trades the issuer's code for a bearer token. Redrive keeps neither."),
		func(_ context.Context, in *signInInput[SignInCode]) (*answer[SignedIn], error) {
			token, err := a.Auth.FinishSignIn(in.request, auth.Attempt(in.Body.SignInAttempt), in.Body.Code)
			return &answer[SignedIn]{SignedIn{token}}, err
		})
}
