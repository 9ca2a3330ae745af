// Package dashboard serves the page at /. Its files hold no data: the page calls the public API, as any client does.
package dashboard

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"sync"
)

// With trusted types, the browser itself refuses to parse any text as HTML.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// The system's own table can be wrong, as on Windows, and a browser then refuses the file.
var contentTypes = map[string]string{".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml"}

var (
	//go:embed assets
	assets embed.FS
	//go:embed index.html
	indexTemplate string
)

// contents is what the page links to. The version is in each file's path, so that browsers can keep them for good.
type contents struct {
	Version         string
	Modules, Styles []string
}

var listContents = sync.OnceValues(func() (c contents, err error) {
	digest := sha256.New()
	err = fs.WalkDir(assets, "assets", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		switch relative := name[len("assets/"):]; path.Ext(name) {
		case ".js":
			c.Modules = append(c.Modules, relative)
		case ".css":
			c.Styles = append(c.Styles, relative)
		}
		content, err := assets.ReadFile(name)
		digest.Write(content)
		return err
	})
	c.Version = hex.EncodeToString(digest.Sum(nil)[:6])
	return c, err
})

// Register adds the routes. The base path is the prefix under which callers reach them.
func Register(mux *http.ServeMux, basePath string) {
	index := sync.OnceValues(func() ([]byte, error) {
		c, err := listContents()
		if err != nil {
			return nil, err
		}
		var page bytes.Buffer
		err = template.Must(template.New("").Parse(indexTemplate)).Execute(&page, map[string]any{
			"Base": basePath, "Assets": basePath + "/assets/" + c.Version, "Modules": c.Modules, "Styles": c.Styles,
		})
		return page.Bytes(), err
	})
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		page, err := index()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
		w.Header().Set("Referrer-Policy", "same-origin")
		_, _ = w.Write(page)
	})
	mux.HandleFunc("GET /assets/{version}/{name...}", serveAsset)
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	content, err := assets.ReadFile("assets/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	// During a rolling upgrade, a page may ask for another version than this process has.
	if c, _ := listContents(); c.Version == r.PathValue("version") {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
	_, _ = w.Write(content) //nolint:gosec // A file of the program's own.
}
