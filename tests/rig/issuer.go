package rig

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
)

// The one client that the issuer knows, and the one user, who has the role on-call.
const (
	ClientID     = "redrive"
	SignedInName = "on-call@example.com"
)

// NewIssuer starts an OIDC issuer that signs its user in without asking. It gives a token for a code
// once, and only with the verifier and the redirect URI that the code was made for.
func NewIssuer(tb testing.TB) *httptest.Server {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(tb, err)
	discovery := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "1", Algorithm: oidc.RS256}}}
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	tb.Cleanup(server.Close)
	discovery.SetIssuer(server.URL)

	var requests sync.Map
	mux.Handle("/", discovery)
	mux.HandleFunc("GET /auth", func(w http.ResponseWriter, r *http.Request) {
		code, asked := rand.Text(), r.URL.Query()
		requests.Store(code, asked)
		http.Redirect(w, r, asked.Get("redirect_uri")+"?"+url.Values{"code": {code}, "state": {asked.Get("state")}}.Encode(), http.StatusFound) //nolint:gosec // A test's.
	})
	mux.HandleFunc("POST /token", func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, 1<<20)
		w.Header().Set("Content-Type", "application/json")
		stored, _ := requests.LoadAndDelete(r.FormValue("code"))
		asked, _ := stored.(url.Values)
		if asked.Get("code_challenge_method") != "S256" || asked.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) ||
			asked.Get("redirect_uri") != r.FormValue("redirect_uri") || r.FormValue("client_id") != ClientID {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, `{"error": "invalid_grant"}`)
			return
		}
		claims := fmt.Sprintf(`{"iss": %q, "aud": %q, "sub": "1", "email": %q, "roles": ["on-call"], "exp": %d}`, server.URL, ClientID, SignedInName, time.Now().Add(time.Hour).Unix())
		_ = json.NewEncoder(w).Encode(map[string]string{"access_token": "opaque", "token_type": "Bearer", "id_token": oidctest.SignIDToken(key, "1", oidc.RS256, claims)}) //nolint:errchkjson // Text.
	})
	return server
}
