package auth

import (
	"crypto/sha256"
	"net/http"
	"strings"
)

// Gate says who may post to one of a relay's producers. It knows no roles. Its zero value lets nobody in.
type Gate struct {
	// Anyone needs no credential, but must not be a page of another site.
	Anyone bool
	// Digests are looked up, so that the time taken says nothing about a secret.
	digests map[[sha256.Size]byte]bool
}

func (g *Gate) allow(credential string) {
	if g.digests == nil {
		g.digests = map[[sha256.Size]byte]bool{}
	}
	g.digests[sha256.Sum256([]byte(credential))] = true
}

// AllowBearer lets a token in.
func (g *Gate) AllowBearer(token string) { g.allow("bearer " + token) }

// AllowBasic lets a user in.
func (g *Gate) AllowBasic(user, password string) { g.allow("basic " + user + ":" + password) }

// Admit returns ErrUnauthenticated or an ErrForbidden.
func (g *Gate) Admit(r *http.Request) error {
	// A browser sends a password that it remembers by itself, and a token never.
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") && g.digests[sha256.Sum256([]byte("bearer "+strings.TrimSpace(token)))] {
		return nil
	}
	if user, password, isBasic := r.BasicAuth(); g.Anyone || isBasic && g.digests[sha256.Sum256([]byte("basic "+user+":"+password))] {
		return refuseOtherSites(r, Producer)
	}
	return ErrUnauthenticated
}
