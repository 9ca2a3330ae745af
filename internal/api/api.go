// Package api is the HTTP API. It translates requests for the functions and holds no rules of its own.
package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/redrive/redrive/internal/relay"

	"github.com/redrive/redrive/internal/letter"

	"github.com/redrive/redrive/internal/alert"
	"github.com/redrive/redrive/internal/job"
	"github.com/redrive/redrive/internal/recovery"
	"github.com/redrive/redrive/internal/transfer"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/redrive/redrive/internal/auth"
	"github.com/redrive/redrive/internal/budget"
	"github.com/redrive/redrive/internal/dashboard"
	"github.com/redrive/redrive/internal/ingest"
	"github.com/redrive/redrive/internal/list"
	"github.com/redrive/redrive/internal/retry"
)

const (
	// curl -d sends this unless told otherwise. No route takes a form, so such a body is read as JSON.
	curlDefaultType = "application/x-www-form-urlencoded"

	bearerScheme = "bearer"
)

// Functions is what the API serves.
type Functions struct {
	Ingest   *ingest.Handler
	Retry    *retry.Handler
	List     *list.Handler
	Jobs     *job.Handler
	Recovery *recovery.Handler
	Transfer *transfer.Handler
	Alerts   *alert.Handler
	Relay    *relay.Relay
	// Checks are what must work for the process to be ready, by name.
	Checks map[string]func(context.Context) error
	// BasePath is the prefix under which callers reach the API, and which they have lost by the time they get here.
	BasePath string
	// Only, if set, refuses the operations of every other function.
	Only Function
	// MaxResponseBytes, if set, makes pages end before they pass it.
	MaxResponseBytes int
	Auth             *auth.Authenticator
	Log              *slog.Logger
}

// API is an http.Handler.
type API struct {
	Functions
	huma   huma.API
	mux    *http.ServeMux
	budget *budget.Budget
	// importing is held during an import, whose lines may be larger than the whole budget.
	importing sync.Mutex
}

// New registers every route. To get the OpenAPI document alone, Functions may be empty.
func New(functions Functions) *API {
	a := newBare(functions)
	a.addPush()
	a.addReads()
	a.addActions()
	a.addGroups()
	a.addJobs()
	a.addRules()
	a.addAlerts()
	a.addTransfer()
	a.addAudit()
	a.addStats()
	a.addSession()
	a.addProbes()
	a.addMetrics(auth.Viewer, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), storeCollector{a})
	a.addDocs()
	dashboard.Register(a.mux, a.BasePath)
	a.addSend()
	a.addOpaqueRoutes()
	a.addTopicRoutes()
	a.addReportRoutes()
	a.documentDialects()
	return a
}

func newBare(functions Functions) *API {
	config := huma.DefaultConfig("Redrive", "1")
	config.Info.Description = "Collects dead letters, shows what broke, and replays them exactly."
	config.Info.License = &huma.License{Name: "Apache-2.0", Identifier: "Apache-2.0"}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		bearerScheme: {Type: "http", Scheme: "bearer", Description: "Not needed on loopback when no credentials are configured."},
	}
	// Huma's own docs page loads from a CDN, and its hook adds a $schema field to every answer.
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	config.Formats = map[string]huma.Format{"application/json": exactJSON, "json": exactJSON, curlDefaultType: exactJSON}
	if functions.BasePath != "" {
		config.Servers = []*huma.Server{{URL: functions.BasePath}}
	}
	config.Transformers = []huma.Transformer{withoutEchoedInput, inDialect}

	a := &API{Functions: functions, mux: http.NewServeMux(), budget: budget.New()}
	a.huma = humago.New(a.mux, config)
	return a
}

// OpenAPI returns the document that describes the API.
func (a *API) OpenAPI() *huma.OpenAPI { return a.huma.OpenAPI() }

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("X-Frame-Options", "DENY")
	w.Header().Set("Cache-Control", "no-store")
	if _, pattern := a.mux.Handler(r); pattern == "" {
		w = &unrouted{ResponseWriter: w}
	}
	a.mux.ServeHTTP(&patientWriter{ResponseWriter: w}, r)
}

// public marks an operation that needs no credential.
const public auth.Role = ""

func callerName(ctx context.Context) string {
	caller, _ := auth.CallerOf(ctx)
	return caller.Name
}

// operation takes a route such as "GET /v1/jobs".
func operation(tag, id, route, summary, description string, statuses ...int) huma.Operation {
	method, path, _ := strings.Cut(route, " ")
	return huma.Operation{OperationID: id, Method: method, Path: path, Tags: []string{tag}, Summary: summary, Description: description, Errors: statuses}
}

// register adds an operation that only a role may call. Its errors become problem documents.
func register[In, Out any](a *API, role auth.Role, op huma.Operation, handle func(context.Context, *In) (*Out, error)) {
	function := functionFor(role)
	if a.Only != "" && a.Only != function {
		op.Middlewares = append(op.Middlewares, func(ctx huma.Context, _ func(huma.Context)) {
			_ = huma.WriteErr(a.huma, ctx, http.StatusNotFound, a.servedElsewhere(function))
		})
	}
	op.Extensions = map[string]any{FunctionExtension: function}
	if role != public {
		op.Description += fmt.Sprintf("\n\nNeeds the role `%s`.", role)
		op.Security = []map[string][]string{{bearerScheme: {string(role)}}}
		op.Errors = append(op.Errors, http.StatusUnauthorized, http.StatusForbidden, http.StatusServiceUnavailable)
		op.Middlewares = append(op.Middlewares, a.admit(role))
	}
	op.Middlewares = append(op.Middlewares, a.withinBudget(op.MaxBodyBytes))
	// The older APIs ignore parameters that they do not know, and their clients may rely on that.
	isOwn := strings.HasPrefix(op.Path, "/v1/")
	op.RejectUnknownQueryParameters = isOwn
	if op.MaxBodyBytes > 0 {
		op.BodyReadTimeout = bodyReadTimeout
		op.Errors = append(op.Errors, http.StatusBadRequest, http.StatusRequestTimeout, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType)
	}
	huma.Register(a.huma, op, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handle(ctx, in)
		if errors.Is(err, letter.ErrPurged) && !isOwn {
			// The older APIs know no 410.
			err = huma.Error404NotFound(err.Error())
		}
		if err != nil {
			return nil, a.problem(err)
		}
		return out, nil
	})
}

// admit runs before the body is read, so that a stranger cannot make the server parse anything.
func (a *API) admit(role auth.Role) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		r, _ := humago.Unwrap(ctx)
		caller, err := a.Auth.Authorize(r, role)
		if err == nil {
			next(huma.WithContext(ctx, auth.WithCaller(ctx.Context(), caller)))
			return
		}
		problem := a.problem(err)
		if problem.GetStatus() == http.StatusUnauthorized {
			ctx.SetHeader("WWW-Authenticate", "Bearer")
		}
		_ = huma.WriteErr(a.huma, ctx, problem.GetStatus(), problem.Error())
	}
}

// withinBudget lets a request wait for room for its body, and for the letters that it goes on to load.
func (a *API) withinBudget(maxBodyBytes int64) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		counted, account := a.budget.Open(ctx.Context())
		defer account.Close()
		ctx = huma.WithContext(ctx, counted)
		if r, w := humago.Unwrap(ctx); maxBodyBytes > 0 {
			if err := awaitRoom(account, w, r, maxBodyBytes); err != nil {
				_ = huma.WriteErr(a.huma, ctx, bodyStatus(err), err.Error())
				return
			}
		}
		next(ctx)
	}
}

// answer is a response, or a request, that is only a body.
type answer[T any] struct {
	Body T
}

// orZero is for a body that may be left out.
func orZero[T any](body *T) T { return *cmp.Or(body, new(T)) }
