//go:build real

package dashboard_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/functions/service"
	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
)

func TestEachRoleIsOfferedOnlyWhatItMayDo(t *testing.T) {
	var auth config.Auth
	for _, role := range []string{"producer", "viewer", "operator", "admin"} {
		auth.Tokens = append(auth.Tokens, config.Token{Name: role, Token: "token-of-" + role, Role: service.Role(role)})
	}
	r := rig.Start(t, service.Config{Store: servers.Redis(t), Auth: auth})
	admin := r.With("Authorization", "Bearer token-of-admin")
	group := admin.Push(failed("apples", "{}")).Group
	admin.Act("drop", admin.Push(failed("apples", "{}")).ID, nil)
	admin.Plan(object{"action": "purge", "ids": []int{2}})

	p := visit(t, r.URL)
	p.Open(r.URL + "/#/letters/1")
	for token, words := range map[string]string{"wrong": "the token is not known", "token-of-producer": "needs the role viewer"} {
		p.Fill("token", token)
		p.Press(kb.Enter)
		p.AwaitText(words)
		assert.NotContains(t, p.Text(), "apples")
	}
	for role, want := range map[string][]string{
		"viewer":   {"Export…"},
		"operator": {"Push…", "Export…", "Replay all…", "Drop all…", "Restore all…", "Drop…", "Edit…", "Replay…", "Restore", "Mute…", "Drop…", "Replay…", "Discard", "Mute…"},
		"admin": {
			"Push…", "Import…", "Export…", "Replay all…", "Drop all…", "Restore all…", "Purge all…", "Drop…", "Edit…", "Replay…", "Purge…", "Restore",
			"Mute…", "Drop…", "Replay…", "Discard", "Purge 1 letter…", "Mute…",
		},
	} {
		p.Open(r.URL + "/#/letters/1")
		p.Fill("token", "token-of-"+role)
		p.Press(kb.Enter)
		p.AwaitText("History")
		var offered []string
		for _, screen := range []string{"letters?state=all", "letters/1", "letters/2", "groups/" + group, "jobs/1", "alerts"} {
			p.Open(r.URL + "/#/" + screen)
			offered = append(offered, textsOf(p, ".heading button, [aria-label=Letters] header button:not(.update)")...)
		}
		assert.Equal(t, want, offered, role)
		p.Click("Sign out")
		p.AwaitText("Stay signed in")
	}
}

func TestSigningInAtAnIssuerUnderAPrefixLeadsBackToTheLink(t *testing.T) {
	issuer := rig.NewIssuer(t)
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s, err := service.New(t.Context(), service.Config{Store: servers.Redis(t), PublicURL: server.URL + "/dlq", Auth: config.Auth{
		JWT: []config.JWT{{Issuer: issuer.URL, ClientID: rig.ClientID, Roles: map[string]service.Role{"on-call": service.Operator}}},
	}})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	mux.Handle("/dlq/", http.StripPrefix("/dlq", s.Handler()))

	p := visit(t, server.URL, issuer.URL)
	p.Open(server.URL + "/dlq/?code=stolen&state=unknown")
	assert.Contains(t, p.Text(), "not begun in this tab")

	p.Open(server.URL + "/dlq/#/letters?topic=orders")
	p.Click("Sign in at")
	p.AwaitText("Filters (1)")
	p.Await(`location.search === "" && location.hash === "#/letters?topic=orders"`)
	p.Click("Push…")
	p.Click("Push")
	p.AwaitText("by " + rig.SignedInName)
}
