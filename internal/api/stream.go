package api

import (
	"bufio"
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

const (
	streamPage = 500
	// A client that reads nothing for this long is cut off.
	streamStall = time.Minute
)

// arrayResponse documents an operation that streams an array.
func arrayResponse(items *huma.Schema) map[string]*huma.Response {
	schema := &huma.Schema{Type: huma.TypeArray, Items: items}
	return map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{"application/json": {Schema: schema}}}}
}

func schemaFor[T any](a *API) *huma.Schema {
	return a.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

// stream answers with an array of up to limit letters, oldest first, holding one page at a time.
// Item returns nil for a letter that is to be left out.
func (a *API) stream(ctx context.Context, query store.Query, limit int, item func(*letter.Letter) any) (*huma.StreamResponse, error) {
	next := func() (store.Page, error) {
		if query.OldestFirst, query.Limit = true, min(limit, streamPage); limit == 0 {
			return store.Page{}, nil
		}
		page, err := a.List.Letters(ctx, query)
		limit, query.Cursor = limit-len(page.Letters), page.Next
		return page, err
	}
	// The first page is read before the status is sent, so that the usual failure gets a proper answer.
	page, err := next()
	if err != nil {
		return nil, err
	}
	return &huma.StreamResponse{Body: func(hctx huma.Context) {
		_, w := humago.Unwrap(hctx)
		w.Header().Set("Content-Type", "application/json")
		out := bufio.NewWriterSize(w, 64<<10)
		encoder, separator := json.NewEncoder(out), ""
		encoder.SetEscapeHTML(false)
		_, _ = out.WriteString("[")
		for {
			// Not every server that Redrive is mounted on has deadlines.
			_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(streamStall))
			for _, l := range page.Letters {
				if value := item(l); value != nil && err == nil {
					_, _ = out.WriteString(separator)
					separator, err = ",", encoder.Encode(value)
				}
			}
			if err != nil || page.Next == "" {
				break
			}
			page, err = next()
		}
		if err != nil {
			// Breaking the connection is the only way left to say that the array is not whole.
			panic(http.ErrAbortHandler)
		}
		_, _ = out.WriteString("]")
		_ = out.Flush()
	}}, nil
}
