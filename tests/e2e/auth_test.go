package e2e_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/auth"
	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/tests/rig"
)

func signedIn(c rig.Client, method jwt.SigningMethod, key any, claims jwt.MapClaims) rig.Client {
	token := jwt.NewWithClaims(method, claims)
	token.Header["kid"] = "key"
	signed, err := token.SignedString(key)
	require.NoError(c.TB, err)
	return c.With("Authorization", "Bearer "+signed)
}

func TestTokensSignedWithASharedSecret(t *testing.T) {
	t.Parallel()
	r := withoutKafka(t, config.Auth{
		Tokens: []config.Token{{Name: "static", Token: "static-token", Role: "producer"}},
		JWT: []config.JWT{
			{Secret: "another", Audience: "redrive", Issuer: "us", RolesClaim: "https://example.com/roles", Roles: map[string]auth.Role{"ops": "operator"}},
			{Secret: "secret", RolesClaim: "scope", Roles: map[string]auth.Role{"read": "viewer", "write": "producer"}},
		},
	})
	with := func(secret string, claims jwt.MapClaims) rig.Client {
		return signedIn(r.Client, jwt.SigningMethodHS256, []byte(secret), claims)
	}
	r.With("Authorization", "Bearer static-token").Push(minimal)

	both := with("secret", jwt.MapClaims{"sub": 9007199254740993, "scope": "other read write"})
	assert.Equal(t, "9007199254740993", both.Push(minimal).History[0].By)
	both.Get(1)
	both.Refused(http.StatusForbidden, "needs the role operator", rig.Action("drop", 1), nil)
	operator := jwt.MapClaims{"email": "on-call@example.com", "aud": "redrive", "iss": "us", "https://example.com/roles": []string{"ops"}}
	assert.Equal(t, "on-call@example.com", with("another", operator).Act("drop", 1, nil).History[1].By)

	const stats = "GET /v1/stats"
	for _, unmapped := range []any{"admin", []string{"operator"}, nil, 7} {
		with("secret", jwt.MapClaims{"scope": unmapped}).Refused(http.StatusForbidden, "mapped to a role", stats, nil)
	}
	with("secret", jwt.MapClaims{"scope": "read", "exp": time.Now().Add(-time.Second).Unix()}).Refused(http.StatusUnauthorized, "expired", stats, nil)
	with("wrong", jwt.MapClaims{"scope": "read"}).Refused(http.StatusUnauthorized, "not known", stats, nil)
	signedIn(r.Client, jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, jwt.MapClaims{"scope": "read"}).Refused(http.StatusUnauthorized, "not known", stats, nil)
	operator["aud"] = "another-service"
	with("another", operator).Refused(http.StatusUnauthorized, "audience", stats, nil)
}

func TestTokensOfAnOIDCIssuer(t *testing.T) {
	t.Parallel()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	otherKey, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	provider := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "key", Algorithm: oidc.RS256}}}
	var answers atomic.Int32
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// It fails once for its discovery document, and once for its keys.
		if n := answers.Add(1); n == 1 || n == 3 {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		provider.ServeHTTP(w, r)
	}))
	defer issuer.Close()
	provider.SetIssuer(issuer.URL)

	r := withoutKafka(t, config.Auth{JWT: []config.JWT{
		{Issuer: issuer.URL, Audience: "redrive", RolesClaim: "realm_access.roles", Roles: map[string]auth.Role{"sre": "operator"}},
	}})
	claims := func(name string, value any) jwt.MapClaims {
		all := jwt.MapClaims{
			"iss": issuer.URL, "aud": []string{"redrive", "other"}, "exp": time.Now().Add(time.Hour).Unix(),
			"sub": "u1", "preferred_username": "on-call", "realm_access": object{"roles": []string{"sre"}},
		}
		all[name] = value
		return all
	}
	with := func(name string, value any) rig.Client {
		return signedIn(r.Client, jwt.SigningMethodRS256, key, claims(name, value))
	}
	for range 2 {
		with("", nil).Refused(http.StatusServiceUnavailable, "issuer does not answer", pushRoute, minimal)
	}
	rig.Eventually(t, "the issuer's keys", func() bool { return with("", nil).Do("GET /v1/stats", nil).Status == http.StatusOK })
	assert.Equal(t, "on-call", with("", nil).Push(minimal).History[0].By)

	with("aud", "other").Refused(http.StatusUnauthorized, "audience", pushRoute, minimal)
	with("aud", nil).Refused(http.StatusUnauthorized, "audience", pushRoute, minimal)
	with("exp", 1).Refused(http.StatusUnauthorized, "expired", pushRoute, minimal)
	with("iss", "http://127.0.0.1:1").Refused(http.StatusUnauthorized, "not known", pushRoute, minimal)
	with("realm_access", nil).Refused(http.StatusForbidden, "realm_access.roles", pushRoute, minimal)
	signedIn(r.Client, jwt.SigningMethodRS256, otherKey, claims("", nil)).Refused(http.StatusUnauthorized, "signature", pushRoute, minimal)
	signedIn(r.Client, jwt.SigningMethodHS256, x509.MarshalPKCS1PublicKey(&key.PublicKey), claims("", nil)).Refused(http.StatusUnauthorized, "algorithm", pushRoute, minimal)
}

func TestListedNetworksNeedNoCredential(t *testing.T) {
	t.Parallel()
	r := withoutKafka(t, config.Auth{
		Tokens: []config.Token{{Name: "on-call", Token: "token", Role: "operator"}},
		Networks: []config.Network{
			{CIDR: config.List{"127.0.0.1"}, Role: "producer"},
			{CIDR: config.List{"127.0.0.0/8"}, Role: "viewer"},
			{CIDR: config.List{"2001:db8::/32"}, Role: "admin", Name: "office"},
		},
	})
	id := pushOpaque(r.Client, "m", "").ID
	requirePlain(r.Client, http.StatusForbidden, "needs the role viewer", "GET /dlq/all", nil)
	assert.Equal(t, "127.0.0.1", r.With("Authorization", "Bearer token").Get(id).History[0].By)
	r.With("Authorization", "Bearer wrong").Refused(http.StatusUnauthorized, "not known", pushRoute, minimal)
	r.With("Host", "rebound.test").Refused(http.StatusForbidden, "auth.hosts", pushRoute, minimal)

	requirePlain(r.With("X-Forwarded-For", "127.0.0.9"), http.StatusForbidden, "needs the role viewer", "GET /dlq/all", nil)
	r.With("X-Forwarded-For", "127.0.0.9").Refused(http.StatusForbidden, "needs the role producer", pushRoute, minimal)
	for name, value := range map[string]string{"X-Forwarded-For": "2001:db8::1, 2001:db8::2", "Forwarded": `for="[2001:db8::1]:4711";proto=https`} {
		id := pushOpaque(r.With(name, value), "m", "").ID
		assert.Equal(t, "office via 127.0.0.1", r.With("Authorization", "Bearer token").Get(id).History[0].By)
	}
	for name, value := range map[string]string{"X-Forwarded-For": "127.0.0.1, 192.0.2.1", "Forwarded": "for=unknown", "X-Real-IP": "192.0.2.1"} {
		r.With(name, value).Refused(http.StatusUnauthorized, "Bearer", pushRoute, minimal)
	}

	withoutKafka(t, config.Auth{Networks: []config.Network{{CIDR: config.List{"192.0.2.0/24"}, Role: "admin"}}}).
		Refused(http.StatusUnauthorized, "Bearer", pushRoute, minimal)
	withoutKafka(t, config.Auth{}).With("X-Forwarded-For", "192.0.2.1").Refused(http.StatusForbidden, "only loopback", pushRoute, minimal)
}
