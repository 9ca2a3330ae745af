package api

import (
	"github.com/swaggest/swgui"
	"github.com/swaggest/swgui/v5emb"
)

const docsPath = "/docs"

// addDocs serves Swagger UI from the binary. The page and the document hold no data and need no
// credential, since a browser could not send one.
func (a *API) addDocs() {
	page := v5emb.NewHandlerWithConfig(swgui.Config{
		Title: "Redrive API", SwaggerJSON: a.BasePath + "/openapi.json", BasePath: a.BasePath + docsPath, InternalBasePath: docsPath,
	})
	a.mux.Handle("GET "+docsPath, page)
	a.mux.Handle("GET "+docsPath+"/", page)
}
