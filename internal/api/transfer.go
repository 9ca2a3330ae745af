package api

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/redrive/redrive/internal/auth"
)

const jsonLines = "application/x-ndjson"

// Imported says what an import did.
type Imported struct {
	Imported   int64 `json:"imported"`
	Known      int64 `json:"known"      doc:"Letters that the store had already. They stay as they are there."`
	Renumbered int64 `json:"renumbered" doc:"Imported letters that could not keep their ids."`
	Adopted    bool  `json:"adopted"    doc:"The store was empty, and took over the positions and the audit log."`
}

type importInput struct {
	Reason    string `query:"reason" maxLength:"2000" doc:"Kept in the audit log."`
	FirstLine int    `query:"firstLine" minimum:"1" maximum:"1000000000000" default:"1" doc:"For a part of a file: the number that an error gives its first line."`
	file      io.Reader
}

// Resolve takes the body as a stream, since a file may be larger than memory.
func (in *importInput) Resolve(ctx huma.Context) []error {
	r, w := humago.Unwrap(ctx)
	in.file = patientReader{r.Body, http.NewResponseController(w)}
	return nil
}

// patientReader cuts off a client that sends nothing for a while.
type patientReader struct {
	io.Reader
	connection *http.ResponseController
}

func (p patientReader) Read(into []byte) (int, error) {
	_ = p.connection.SetReadDeadline(time.Now().Add(streamStall))
	n, err := p.Reader.Read(into)
	_ = p.connection.SetReadDeadline(time.Time{})
	return n, err
}

func (a *API) addTransfer() {
	lines := map[string]*huma.MediaType{jsonLines: {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}}

	export := operation(operationsTag, "exportLetters", "GET /v1/export", "Export letters as JSON Lines",
		`Oldest first, with nothing lost. With state=all alone it has the whole store. An answer that is one part of several ends in {"next": "cursor"}.`)
	export.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: lines}}
	register(a, auth.Viewer, export, a.export)

	load := operation(operationsTag, "importLetters", "POST /v1/import", "Import an export or an archive",
		"Stops at the first bad line, and names it. Importing a letter again changes nothing.", http.StatusTooManyRequests)
	register(a, auth.Admin, load, func(ctx context.Context, in *importInput) (*answer[Imported], error) {
		if !a.importing.TryLock() {
			return nil, huma.Error429TooManyRequests("another import is under way; try again when it has ended")
		}
		defer a.importing.Unlock()
		report, err := a.Transfer.Import(ctx, in.file, in.FirstLine, callerName(ctx), in.Reason)
		return &answer[Imported]{Imported(report)}, err
	})
	a.OpenAPI().Paths[load.Path].Post.RequestBody = &huma.RequestBody{Required: true, Content: lines}
}

func (a *API) export(ctx context.Context, in *struct {
	SelectionQuery
	MaxBytes int    `query:"maxBytes" minimum:"0" doc:"Answer in parts of about this size. On Lambda it is at most 4 MB."`
	Cursor   string `query:"cursor"`
},
) (*huma.StreamResponse, error) {
	matcher, err := in.compile()
	if err != nil {
		return nil, err
	}
	if most := a.MaxResponseBytes * 9 / 10; most > 0 && (in.MaxBytes == 0 || in.MaxBytes > most) {
		in.MaxBytes = most
	}
	export, err := a.Transfer.NewExport(ctx, matcher, in.Cursor, in.MaxBytes, callerName(ctx))
	if err != nil {
		return nil, err
	}
	return a.streamBody(jsonLines, func(out io.Writer) error { return export.Write(ctx, out) }), nil
}
