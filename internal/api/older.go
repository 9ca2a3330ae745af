package api

import (
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/redrive/redrive/internal/fingerprint"
	"github.com/redrive/redrive/internal/letter"
)

// The older_*.go files serve the routes of the systems that Redrive replaces. This one has what they share.

// dialect is how one of those systems words an error.
type dialect struct {
	contentType string
	body        func(status int, message string) any
}

const dialectKey = "dialect"

// olderAPI describes the operations of one system.
type olderAPI struct {
	tag string
	// errors is nil for problem documents.
	errors *dialect
}

func (o olderAPI) operation(id, route, summary string, errors ...int) huma.Operation {
	op := operation(o.tag, id, route, summary, "", errors...)
	if o.errors != nil {
		op.Metadata = map[string]any{dialectKey: o.errors}
	}
	return op
}

func dialectOf(op *huma.Operation) *dialect {
	d, _ := op.Metadata[dialectKey].(*dialect)
	return d
}

// inDialect rewords a problem document for the operation's clients.
func inDialect(ctx huma.Context, _ string, body any) (any, error) {
	problem, isProblem := body.(*huma.ErrorModel)
	d := dialectOf(ctx.Operation())
	if !isProblem || d == nil {
		return body, nil
	}
	parts := []string{problem.Detail}
	for _, detail := range problem.Errors {
		parts = append(parts, detail.Location+": "+detail.Message)
	}
	ctx.SetHeader("Content-Type", d.contentType)
	return d.body(problem.Status, strings.Join(parts, "; ")), nil
}

// documentDialects corrects what Huma says of those operations' errors.
func (a *API) documentDialects() {
	spec := a.OpenAPI()
	for _, path := range spec.Paths {
		for _, op := range []*huma.Operation{path.Get, path.Post, path.Delete} {
			if op == nil || dialectOf(op) == nil {
				continue
			}
			d := dialectOf(op)
			mediaType, _, _ := strings.Cut(d.contentType, ";")
			schema := spec.Components.Schemas.Schema(reflect.TypeOf(d.body(0, "")), true, "")
			for status, response := range op.Responses {
				if status >= "400" {
					response.Content = map[string]*huma.MediaType{mediaType: {Schema: schema}}
				}
			}
		}
	}
}

// localTime is ISO 8601 in UTC with no zone, which is what Java's LocalDateTime reads.
func localTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000") }

// exceptionOf gives a failure as one text. For a letter that was pushed with one, it is that text.
func exceptionOf(l *letter.Letter) string {
	f := l.Failure()
	if f.Stack != "" && strings.Contains(f.Stack, f.Message) {
		return f.Stack
	}
	return strings.TrimSpace(fingerprint.Cause{Type: f.Type, Message: f.Message}.String() + "\n" + f.Stack)
}

func parseID(text string) (letter.ID, bool) {
	id, err := strconv.ParseInt(text, 10, 64)
	return letter.ID(id), err == nil
}
