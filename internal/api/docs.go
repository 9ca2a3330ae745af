package api

import (
	"net/http"

	"github.com/swaggest/swgui/v5emb"
)

// addDocs serves Swagger UI from the binary. The page and the document hold no data and need no
// credential, since a browser could not send one.
func (a *API) addDocs() {
	page := v5emb.New("Redrive API", "/openapi.json", "/docs/")
	a.mux.Handle("GET /docs", page)
	a.mux.Handle("GET /docs/", page)
	a.mux.Handle("GET /{$}", http.RedirectHandler("/docs", http.StatusFound))
}
