package api

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

const streamPage = 500

// arrayResponse documents an operation that streams an array.
func arrayResponse(items *huma.Schema) map[string]*huma.Response {
	schema := &huma.Schema{Type: huma.TypeArray, Items: items}
	return map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{"application/json": {Schema: schema}}}}
}

func schemaFor[T any](a *API) *huma.Schema {
	return a.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

// streamBody answers with what write writes. A failure before much is written gets a proper answer.
func (a *API) streamBody(contentType string, write func(io.Writer) error) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		_, w := humago.Unwrap(ctx)
		w.Header().Set("Content-Type", contentType)
		client := &patientWriter{ResponseWriter: w}
		out := bufio.NewWriterSize(client, 64<<10)
		switch err := write(out); {
		case err == nil:
			_ = out.Flush()
		case client.hasBegun:
			// Breaking the connection is the only way left to say that the answer is not whole.
			panic(http.ErrAbortHandler)
		default:
			problem := a.problem(err)
			_ = huma.WriteErr(a.huma, ctx, problem.GetStatus(), problem.Error())
		}
	}}
}

// stream answers with an array of up to limit letters, oldest first, holding one page at a time.
// Item returns nil for a letter that is to be left out.
func (a *API) stream(ctx context.Context, query store.Query, limit int, item func(*letter.Letter) any) (*huma.StreamResponse, error) {
	return a.streamBody("application/json", func(out io.Writer) error {
		encoder, separator := json.NewEncoder(out), ""
		encoder.SetEscapeHTML(false)
		_, _ = io.WriteString(out, "[")
		for query.OldestFirst = true; limit > 0; {
			query.Limit = min(limit, streamPage)
			page, err := a.List.Store.List(ctx, query)
			for _, l := range page.Letters {
				if value := item(l); value != nil && err == nil {
					_, _ = io.WriteString(out, separator)
					separator, err = ",", encoder.Encode(value)
				}
			}
			if err != nil {
				return err
			}
			if limit, query.Cursor = limit-len(page.Letters), page.Next; page.Next == "" {
				break
			}
		}
		_, err := io.WriteString(out, "]")
		return err
	}), nil
}
